#include "check/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "check/values.h"

const reference *reference_of(const char *op) {
  const reference *const all[] = {&batchnorm_reference, &conv_reference, &elementwise_reference,
                                  &gemm_reference};
  for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)
    if (strncmp(op, all[i]->op, strlen(all[i]->op)) == 0)
      return all[i];
  return NULL;
}

double input_value(const trial *on, int input, int64_t offset) {
  const buffer *from = on->inputs[input];
  return read_value(from->tensor->type, first_element(from, from->before), offset);
}

kiln_range exactly(double value) {
  return isnan(value) ? (kiln_range){INFINITY, -INFINITY, true} : (kiln_range){value, value, false};
}

int option_integers(const trial *on, const char *key, int64_t values[KILN_MAX_RANK]) {
  int count = 0;
  for (const char *at = kiln_problem_option(on->problem, key); at && *at && strcmp(at, "none") != 0;
       count++) {
    char *end = NULL;
    values[count] = strtoll(at, &end, 10);
    at = end + (*end == ',');
  }
  return count;
}
