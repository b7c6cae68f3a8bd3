#include "problem/problem.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "problem/line.h"
#include "problem/operand.h"
#include "problem/overlap.h"

kiln_problem *kiln_problem_new(const char *op, const kiln_function *function, size_t form_bytes) {
  kiln_problem *problem = calloc(1, sizeof *problem + form_bytes);
  if (!problem)
    return NULL;
  atomic_init(&problem->references, 1);
  problem->function = function;
  problem->info = (kiln_problem_info){.op = op,
                                      .function = function ? function->name : NULL,
                                      .inputs = problem->input_list,
                                      .outputs = problem->output_list,
                                      .scalar_names = problem->scalar_names,
                                      .scalars = problem->scalars};
  return problem;
}

static kiln_status copy_input(const kiln_problem *problem, const char *name, const char *input,
                              kiln_operand *operand) {
  for (int i = 0; i < problem->info.input_count; i++) {
    if (strcmp(problem->inputs[i].name, input) == 0) {
      *operand = problem->inputs[i];
      operand->name = name;
      operand->same_as = operand->same_as < 0 ? i : operand->same_as;
      return KILN_OK;
    }
  }
  return KILN_FAIL(KILN_INVALID, "%s=same:%s: no input before %s is named \"%s\"", name, input,
                   name, input);
}

kiln_status kiln_problem_add_input(kiln_problem *problem, const char *name,
                                   const kiln_tensor_desc *desc) {
  kiln_operand *input = &problem->inputs[problem->info.input_count];
  KILN_CHECK(desc->type != KILN_NO_TYPE || desc->same_as, "the input %s is missing", name);
  KILN_TRY(desc->same_as ? copy_input(problem, name, desc->same_as, input)
                         : kiln_operand_from(name, desc, input));
  problem->input_list[problem->info.input_count++] = input;
  return KILN_OK;
}

kiln_status kiln_problem_add_output(kiln_problem *problem, const char *name,
                                    const kiln_tensor_desc *desc, const kiln_operand *inferred) {
  kiln_operand *output = &problem->outputs[problem->info.output_count];
  const kiln_tensor_desc whole = kiln_completed(desc, inferred);
  KILN_TRY(desc->same_as ? copy_input(problem, name, desc->same_as, output)
                         : kiln_operand_from(name, &whole, output));
  KILN_CHECK(!kiln_overlaps_itself(output),
             "the output %s overlaps itself: its strides give two elements one address", name);
  problem->output_list[problem->info.output_count++] = output;
  return KILN_OK;
}

void kiln_problem_add_option(kiln_problem *problem, const char *key, const char *value) {
  struct kiln_option *option = &problem->options[problem->option_count++];
  option->key = key;
  snprintf(option->value, sizeof option->value, "%s", value);
}

void kiln_problem_add_scalar(kiln_problem *problem, const char *name, double value) {
  problem->scalar_names[problem->info.scalar_count] = name;
  problem->scalars[problem->info.scalar_count++] = value;
}

/* Whether i64 arithmetic takes a scalar. */
static bool is_small_integer(double value) {
  return value == rint(value) && fabs(value) <= INT32_MAX;
}

kiln_status kiln_problem_add_bounded(kiln_problem *problem, const char *name, double value,
                                     double least, double most) {
  problem->scalar_bounds[problem->info.scalar_count] = (struct kiln_bounds){true, least, most};
  kiln_problem_add_scalar(problem, name, value);
  return kiln_check_scalar(problem, problem->info.scalar_count - 1, value);
}

kiln_status kiln_check_scalar(const kiln_problem *problem, int scalar, double value) {
  const struct kiln_bounds bounds = problem->scalar_bounds[scalar];
  const char *name = problem->scalar_names[scalar];
  KILN_CHECK(!bounds.apply || (value >= bounds.least && value <= bounds.most),
             "%s = %g is outside %g to %g", name, value, bounds.least, bounds.most);
  KILN_CHECK(problem->info.compute != KILN_I64 || is_small_integer(value),
             "%s = %g is no 32-bit integer, but the plan computes in integers: put that value in "
             "the problem",
             name, value);
  return KILN_OK;
}

const char *kiln_problem_prefixed(kiln_problem *problem, const char *prefix, const char *name) {
  char *kept = problem->names[problem->name_count++];
  snprintf(kept, KILN_MAX_NAME, "%s.%s", prefix, name);
  return kept;
}

/* What `same:` promises must be something that a run would accept. */
static kiln_status check_shared_memory(const kiln_problem *problem) {
  for (int o = 0; o < problem->info.output_count; o++) {
    const kiln_operand *output = &problem->outputs[o];
    if (output->same_as < 0 || output->elements == 0)
      continue;
    for (int i = 0; i < problem->info.input_count; i++) {
      const kiln_operand *input = &problem->inputs[i];
      const bool shared = i == output->same_as || input->same_as == output->same_as;
      KILN_CHECK(!shared || problem->in_place[o] >> i & 1,
                 "%s overlaps %s, which would be read after it was overwritten", output->name,
                 input->name);
    }
    for (int other = 0; other < o; other++)
      KILN_CHECK(problem->outputs[other].same_as != output->same_as,
                 "the outputs %s and %s overlap", problem->outputs[other].name, output->name);
  }
  return KILN_OK;
}

static kiln_status add_texts(kiln_problem *problem) {
  char text[KILN_MAX_LINE];
  kiln_print_line(problem, text, sizeof text);
  problem->info.line = problem->line = strdup(text);
  kiln_print_key(problem, text, sizeof text);
  problem->info.key = problem->key = strdup(text);
  /* FNV-1a. */
  problem->hash = 0xcbf29ce484222325;
  for (const char *at = text; *at; at++)
    problem->hash = (problem->hash ^ (unsigned char)*at) * 0x100000001b3;
  return problem->line && problem->key ? KILN_OK : KILN_NO_MEMORY();
}

kiln_status kiln_problem_finish(kiln_problem *problem, kiln_status status, kiln_problem **result) {
  if (status == KILN_OK)
    status = check_shared_memory(problem);
  if (status == KILN_OK)
    status = add_texts(problem);
  if (status != KILN_OK)
    kiln_problem_destroy(problem);
  *result = status == KILN_OK ? problem : NULL;
  return status;
}

kiln_problem *kiln_problem_retain(kiln_problem *problem) {
  atomic_fetch_add(&problem->references, 1);
  return problem;
}

void kiln_problem_destroy(kiln_problem *problem) {
  if (problem && atomic_fetch_sub(&problem->references, 1) == 1) {
    free(problem->line);
    free(problem->key);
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

/* What it computes in if its scalars are small integers. */
static kiln_type type_for_tensors(const kiln_problem *problem) {
  const int inputs = problem->info.input_count;
  bool integers = true;
  for (int t = 0; t < inputs + problem->info.output_count; t++) {
    const kiln_type type = t < inputs ? problem->inputs[t].type : problem->outputs[t - inputs].type;
    if (type == KILN_F64)
      return KILN_F64;
    integers &= kiln_type_is_integer(type);
  }
  if (!integers)
    return KILN_F32;
  return problem->function->integral ? KILN_I64 : KILN_F64;
}

bool kiln_scalars_need_floats(const kiln_problem *problem) {
  bool exact = true;
  for (int i = 0; i < problem->info.scalar_count; i++)
    exact &= is_small_integer(problem->scalars[i]);
  return !exact && type_for_tensors(problem) == KILN_I64;
}

kiln_type kiln_compute_type(const kiln_problem *problem) {
  return kiln_scalars_need_floats(problem) ? KILN_F64 : type_for_tensors(problem);
}
