/* What references share. */
#include "kiln/check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kiln/check/values.h"

void *kiln_allocate(size_t count, size_t size) {
  void *memory = calloc(count > 0 ? count : 1, size);
  if (!memory) {
    fputs("kiln: out of memory\n", stderr);
    exit(EXIT_FAILURE);
  }
  return memory;
}

int kiln_input_named(const kiln_case *on, const char *name) {
  for (int i = 0; i < on->info->input_count; i++)
    if (strcmp(on->info->inputs[i]->name, name) == 0)
      return i;
  return -1;
}

double kiln_input_value(const kiln_case *on, int input, int64_t offset) {
  return kiln_read_value(on->info->inputs[input]->type, on->inputs[input], offset);
}

double kiln_broadcast_value(const kiln_case *on, int input, int rank, const int64_t *coord) {
  const kiln_operand *tensor = on->info->inputs[input];
  int64_t offset = 0;
  for (int i = 0; i < tensor->rank; i++)
    offset += tensor->shape[i] > 1 ? coord[rank - tensor->rank + i] * tensor->strides[i] : 0;
  return kiln_input_value(on, input, offset);
}

void kiln_set_input(const kiln_case *on, int input, int64_t offset, double value) {
  kiln_write_value(on->info->inputs[input]->type, on->inputs[input], offset, value);
}

bool kiln_option_is(const kiln_case *on, const char *key, const char *value) {
  const char *given = kiln_problem_option(on->problem, key);
  return given && strcmp(given, value) == 0;
}

kiln_range kiln_exactly(double value) {
  return isnan(value) ? (kiln_range){INFINITY, -INFINITY, true} : (kiln_range){value, value, false};
}

int kiln_option_integers(const kiln_case *on, const char *key, int64_t values[KILN_MAX_RANK]) {
  int count = 0;
  for (const char *at = kiln_problem_option(on->problem, key); at && *at && strcmp(at, "none") != 0;
       count++) {
    char *end = NULL;
    values[count] = strtoll(at, &end, 10);
    at = end + (*end == ',');
  }
  return count;
}
