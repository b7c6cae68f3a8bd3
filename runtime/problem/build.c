/* Builds a problem in a draft with room for the largest, and then keeps only what it needs. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "float_mode.h"
#include "problem/line.h"
#include "problem/overlap.h"
#include "registry.h"
#include "text.h"

enum { MOST_OPTION_BYTES = 176 };

typedef struct draft {
  kiln_operand inputs[KILN_MAX_INPUTS], outputs[KILN_MAX_OUTPUTS];
  const kiln_operand *input_list[KILN_MAX_INPUTS], *output_list[KILN_MAX_OUTPUTS];
  double scalars[KILN_MAX_SCALARS];
  const char *scalar_names[KILN_MAX_SCALARS];
  struct kiln_bounds scalar_bounds[KILN_MAX_SCALARS];
  struct kiln_option options[KILN_MAX_OPTIONS];
  char values[KILN_MAX_OPTIONS][MOST_OPTION_BYTES];
} draft;

#define CHECK_ROOM(count, most, what)                                                              \
  KILN_CHECK((count) < (most), "%s passes the limit of %d " what, problem->info.op, most)

kiln_status kiln_problem_new(const char *op, const kiln_function *function, size_t form_bytes,
                             kiln_problem **problem) {
  const kiln_op_row *row = NULL;
  KILN_TRY(kiln_op_find(op, &row));
  if (!function)
    KILN_TRY(kiln_function_find("fn", "copy", &function));
  const size_t align = _Alignof(max_align_t),
               form_at = (sizeof **problem + align - 1) / align * align;
  const size_t names = (size_t)function->input_count - 1 + (size_t)function->scalar_count;
  kiln_problem *made = calloc(1, form_at + form_bytes + names * KILN_MAX_NAME);
  draft *room = made ? malloc(sizeof *room) : NULL;
  if (!room) {
    free(made);
    return KILN_NO_MEMORY();
  }
  *made = (kiln_problem){.info = {.op = row->info.name,
                                  .function = function->name,
                                  .inputs = room->input_list,
                                  .outputs = room->output_list,
                                  .scalar_names = room->scalar_names,
                                  .scalars = room->scalars},
                         .op = row->definition,
                         .function = function,
                         .inputs = room->inputs,
                         .outputs = room->outputs,
                         .form = (char *)made + form_at,
                         .references = 1,
                         .options = room->options,
                         .scalars = room->scalars,
                         .scalar_bounds = room->scalar_bounds,
                         .storage = room,
                         .next_name = (char *)made + form_at + form_bytes};
  *problem = made;
  return KILN_OK;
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
  CHECK_ROOM(problem->info.input_count, KILN_MAX_INPUTS, "inputs");
  kiln_operand *input = &problem->inputs[problem->info.input_count];
  KILN_CHECK(desc->type != KILN_NO_TYPE || desc->same_as, "the input %s is missing", name);
  KILN_TRY(desc->same_as ? copy_input(problem, name, desc->same_as, input)
                         : kiln_operand_from(name, desc, input));
  ((draft *)problem->storage)->input_list[problem->info.input_count++] = input;
  return KILN_OK;
}

kiln_status kiln_problem_add_output(kiln_problem *problem, const char *name,
                                    const kiln_tensor_desc *desc, const kiln_operand *inferred) {
  CHECK_ROOM(problem->info.output_count, KILN_MAX_OUTPUTS, "outputs");
  kiln_operand *output = &problem->outputs[problem->info.output_count];
  const kiln_tensor_desc whole = kiln_completed(desc, inferred);
  KILN_TRY(desc->same_as ? copy_input(problem, name, desc->same_as, output)
                         : kiln_operand_from(name, &whole, output));
  KILN_CHECK(!kiln_overlaps_itself(output),
             "the output %s overlaps itself: its strides give two elements one address", name);
  ((draft *)problem->storage)->output_list[problem->info.output_count++] = output;
  return KILN_OK;
}

kiln_status kiln_problem_add_option(kiln_problem *problem, const char *key, const char *value) {
  CHECK_ROOM(problem->option_count, KILN_MAX_OPTIONS, "options");
  CHECK_ROOM(strlen(value), MOST_OPTION_BYTES, "bytes in an option");
  char *kept = ((draft *)problem->storage)->values[problem->option_count];
  memcpy(kept, value, strlen(value) + 1);
  problem->options[problem->option_count++] = (struct kiln_option){key, kept};
  return KILN_OK;
}

kiln_status kiln_problem_add_integers(kiln_problem *problem, const char *key, const int64_t *values,
                                      int count) {
  return kiln_problem_add_option(problem, key, kiln_show_integers(count, values).text);
}

kiln_status kiln_problem_add_number(kiln_problem *problem, const char *key, double value) {
  KILN_DEFAULT_FLOAT_MODE();
  char text[MOST_OPTION_BYTES] = "";
  kiln_append_number(text, sizeof text, value);
  return kiln_problem_add_option(problem, key, text);
}

kiln_status kiln_problem_add_bounded(kiln_problem *problem, const char *name, double value,
                                     double least, double most) {
  KILN_DEFAULT_FLOAT_MODE();
  CHECK_ROOM(problem->info.scalar_count, KILN_MAX_SCALARS, "scalars");
  const int scalar = problem->info.scalar_count++;
  ((draft *)problem->storage)->scalar_names[scalar] = name;
  problem->scalars[scalar] = value;
  problem->scalar_bounds[scalar] = (struct kiln_bounds){least, most};
  return kiln_check_scalar(problem, scalar, value);
}

kiln_status kiln_problem_add_scalar(kiln_problem *problem, const char *name, double value) {
  return kiln_problem_add_bounded(problem, name, value, NAN, NAN);
}

const char *kiln_problem_prefixed(kiln_problem *problem, const char *prefix, const char *name) {
  char *kept = problem->next_name;
  snprintf(kept, KILN_MAX_NAME, "%s.%s", prefix, name);
  problem->next_name += KILN_MAX_NAME;
  return kept;
}

kiln_status kiln_problem_add_equivalent(kiln_problem *problem, const char *op, size_t form_bytes,
                                        void **form) {
  *form = calloc(1, form_bytes);
  problem->equivalent = (struct kiln_equivalent){op, *form};
  return *form ? KILN_OK : KILN_NO_MEMORY();
}

kiln_status kiln_problem_refuse_wide_integers(const kiln_problem *problem) {
  const int inputs = problem->info.input_count;
  for (int t = 0; t < inputs + problem->info.output_count; t++) {
    const kiln_operand *tensor = t < inputs ? &problem->inputs[t] : &problem->outputs[t - inputs];
    KILN_CHECK(kiln_type_holds(KILN_F64, tensor->type),
               "%s is %s, but %s takes no integers of more than 32 bits", tensor->name,
               kiln_type_name(tensor->type), problem->info.op);
  }
  return KILN_OK;
}

kiln_status kiln_problem_refuse_nibbles(const kiln_problem *problem, const char *why) {
  const int inputs = problem->info.input_count;
  for (int t = 0; t < inputs + problem->info.output_count; t++) {
    const kiln_operand *tensor = t < inputs ? &problem->inputs[t] : &problem->outputs[t - inputs];
    KILN_CHECK(kiln_type_bits(tensor->type) != 4, "%s is %s, but %s", tensor->name,
               kiln_type_name(tensor->type), why);
  }
  return KILN_OK;
}

static kiln_status check_narrow_types(kiln_problem *problem) {
  const int inputs = problem->info.input_count;
  for (int t = 0; t < inputs + problem->info.output_count; t++) {
    const kiln_operand *tensor = t < inputs ? &problem->inputs[t] : &problem->outputs[t - inputs];
    KILN_CHECK(problem->op->takes_narrow_types || !kiln_type_is_narrow(tensor->type),
               "%s is %s, but %s takes no float of under 16 bits and no 4-bit type: cast it first",
               tensor->name, kiln_type_name(tensor->type), problem->info.op);
    problem->has_nibbles |= kiln_type_bits(tensor->type) == 4;
  }
  return KILN_OK;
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

/* Hands out the parts of one allocation. With no start, it only adds up their sizes. */
typedef struct packer {
  char *start;
  size_t used;
} packer;

static void *keep(packer *to, const void *data, size_t bytes) {
  to->used += bytes;
  return to->start ? memcpy(to->start + to->used - bytes, data, bytes) : (void *)data;
}

static const char *keep_text(packer *to, const char *text) {
  return keep(to, text, strlen(text) + 1);
}

/* Copies all that the problem points to. The texts go last, as they would misalign the rest. */
static void pack(kiln_problem *problem, packer *to) {
  kiln_problem_info *info = &problem->info;
  const size_t inputs = (size_t)info->input_count, outputs = (size_t)info->output_count,
               scalars = (size_t)info->scalar_count;
  problem->inputs = keep(to, problem->inputs, inputs * sizeof(kiln_operand));
  problem->outputs = keep(to, problem->outputs, outputs * sizeof(kiln_operand));
  draft *room = problem->storage;
  for (size_t i = 0; i < inputs; i++)
    room->input_list[i] = &problem->inputs[i];
  for (size_t o = 0; o < outputs; o++)
    room->output_list[o] = &problem->outputs[o];
  info->inputs = (const kiln_operand **)keep(to, (void *)room->input_list, inputs * sizeof(void *));
  info->outputs =
      (const kiln_operand **)keep(to, (void *)room->output_list, outputs * sizeof(void *));
  info->scalar_names =
      (const char **)keep(to, (void *)room->scalar_names, scalars * sizeof(void *));
  info->scalars = problem->scalars = keep(to, room->scalars, scalars * sizeof(double));
  problem->scalar_bounds = keep(to, room->scalar_bounds, scalars * sizeof(struct kiln_bounds));
  problem->options =
      keep(to, room->options, (size_t)problem->option_count * sizeof(struct kiln_option));
  for (int i = 0; i < problem->option_count; i++)
    problem->options[i].value = keep_text(to, problem->options[i].value);
  info->line = keep_text(to, info->line);
  info->key = problem->key = keep_text(to, info->key);
}

static kiln_status settle(kiln_problem *problem) {
  KILN_TRY(check_narrow_types(problem));
  KILN_TRY(check_shared_memory(problem));
  if (problem->info.compute == KILN_NO_TYPE)
    problem->info.compute = kiln_compute_type(problem);
  char line[KILN_MAX_LINE], key[KILN_MAX_LINE];
  kiln_print_line(problem, line, sizeof line);
  kiln_print_key(problem, key, sizeof key);
  /* FNV-1a. */
  problem->hash = 0xcbf29ce484222325;
  for (const char *at = key; *at; at++)
    problem->hash = (problem->hash ^ (unsigned char)*at) * 0x100000001b3;

  kiln_problem packed = *problem;
  packed.info.line = line;
  packed.info.key = key;
  packer size = {0};
  pack(&packed, &size);
  packer to = {.start = malloc(size.used)};
  if (!to.start)
    return KILN_NO_MEMORY();
  pack(&packed, &to);
  free(problem->storage);
  packed.storage = to.start;
  *problem = packed;
  return KILN_OK;
}

kiln_status kiln_problem_finish(kiln_problem *problem, kiln_status status, kiln_problem **result) {
  KILN_DEFAULT_FLOAT_MODE();
  if (status == KILN_OK)
    status = settle(problem);
  if (status != KILN_OK)
    kiln_problem_destroy(problem);
  *result = status == KILN_OK ? problem : NULL;
  return status;
}
