#include "check/reference.h"

#include <math.h>
#include <stdlib.h>

#include "check/values.h"

double input_value(const trial *on, int input, int64_t offset) {
  const buffer *from = on->inputs[input];
  return read_value(from->tensor->type, first_element(from, from->before), offset);
}

kiln_range exactly(double value) {
  return isnan(value) ? (kiln_range){INFINITY, -INFINITY, true} : (kiln_range){value, value, false};
}

int option_integers(const trial *on, const char *key, int64_t values[KILN_MAX_RANK]) {
  int count = 0;
  for (const char *at = kiln_problem_option(on->problem, key); at && *at; count++) {
    char *end = NULL;
    values[count] = strtoll(at, &end, 10);
    at = end + (*end == ',');
  }
  return count;
}
