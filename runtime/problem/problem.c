#include "problem/problem.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "float_mode.h"

kiln_problem *kiln_problem_retain(kiln_problem *problem) {
  atomic_fetch_add(&problem->references, 1);
  return problem;
}

void kiln_problem_destroy(kiln_problem *problem) {
  if (problem && atomic_fetch_sub(&problem->references, 1) == 1) {
    free(problem->storage);
    free(problem->equivalent.form);
    free(problem);
  }
}

const kiln_problem_info *kiln_problem_describe(const kiln_problem *problem) {
  return problem ? &problem->info : NULL;
}

const char *kiln_problem_option(const kiln_problem *problem, const char *key) {
  for (int i = 0; problem && key && i < problem->option_count; i++)
    if (strcmp(problem->options[i].key, key) == 0)
      return problem->options[i].value;
  return NULL;
}

bool kiln_problem_sample(const kiln_problem *problem, int input, uint64_t seed, void *first) {
  return problem && problem->op->sample && input >= 0 && input < problem->info.input_count &&
         problem->op->sample(problem, input, seed, first);
}

bool kiln_problem_is_empty(const kiln_problem *problem) {
  bool empty = false;
  for (int i = 0; i < problem->info.input_count; i++)
    empty |= problem->inputs[i].elements == 0;
  for (int o = 0; o < problem->info.output_count; o++)
    empty |= problem->outputs[o].elements == 0;
  return empty;
}

/* Whether i64 arithmetic takes a scalar. */
static bool is_small_integer(double value) {
  return value == rint(value) && fabs(value) <= INT32_MAX;
}

kiln_status kiln_check_scalar(const kiln_problem *problem, int scalar, double value) {
  const struct kiln_bounds bounds = problem->scalar_bounds[scalar];
  const char *name = problem->info.scalar_names[scalar];
  KILN_CHECK(isnan(bounds.least) || (value >= bounds.least && value <= bounds.most),
             "%s = %g is outside %g to %g", name, value, bounds.least, bounds.most);
  KILN_CHECK(problem->info.compute != KILN_I64 || is_small_integer(value),
             "%s = %g is no 32-bit integer, but the plan computes in integers: put that value in "
             "the problem",
             name, value);
  return KILN_OK;
}

/* What it computes in if its scalars are small integers. */
static kiln_type type_for_tensors(const kiln_problem *problem) {
  kiln_type types[KILN_MAX_INPUTS + KILN_MAX_OUTPUTS];
  int count = 0;
  for (int i = 0; i < problem->info.input_count; i++)
    types[count++] = problem->inputs[i].type;
  for (int o = 0; o < problem->info.output_count; o++)
    types[count++] = problem->outputs[o].type;
  return kiln_type_compute(types, count, problem->function->integral);
}

bool kiln_scalars_need_floats(const kiln_problem *problem) {
  bool exact = true;
  for (int i = 0; i < problem->info.scalar_count; i++)
    exact &= is_small_integer(problem->scalars[i]);
  return !exact && type_for_tensors(problem) == KILN_I64;
}

kiln_type kiln_compute_type(const kiln_problem *problem) {
  KILN_DEFAULT_FLOAT_MODE();
  return kiln_scalars_need_floats(problem) ? KILN_F64 : type_for_tensors(problem);
}
