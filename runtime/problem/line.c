#include <inttypes.h>
#include <string.h>

#include "problem/line.h"
#include "text.h"

/* The stride of an axis of size 1 means nothing, and so is not worth a longer line. */
static bool is_packed(const kiln_operand *tensor, const int64_t *order) {
  int64_t packed[KILN_MAX_RANK];
  kiln_packed_strides(tensor->rank, tensor->shape, order, packed);
  for (int i = 0; i < tensor->rank; i++)
    if (tensor->shape[i] != 1 && tensor->strides[i] != packed[i])
      return false;
  return true;
}

/* Keeps of the offset only its alignment, and nothing of the strides of axes of size 1. */
static kiln_operand essence_of(const kiln_operand *tensor) {
  kiln_operand essence = *tensor;
  essence.offset = kiln_alignment_of(tensor) % KILN_ALIGNMENT * 8 / kiln_type_bits(tensor->type);
  int64_t found[KILN_MAX_RANK], order[KILN_MAX_RANK];
  kiln_memory_order(tensor, found);
  const int64_t *next = found;
  for (int i = 0; i < tensor->rank; i++) {
    order[i] = i;
    if (tensor->shape[i] == 1)
      essence.strides[i] = 0;
    else
      do
        order[i] = *next++;
      while (tensor->shape[order[i]] == 1);
  }
  if (is_packed(tensor, order))
    kiln_packed_strides(tensor->rank, tensor->shape, order, essence.strides);
  return essence;
}

static void print_word(const char *key, const char *value, char *line, size_t size) {
  kiln_append_text(line, size, " ");
  kiln_append_text(line, size, key);
  kiln_append_text(line, size, "=");
  kiln_append_text(line, size, value);
}

static void print_tensor(const kiln_problem *problem, const kiln_operand *tensor, char *line,
                         size_t size) {
  if (tensor->same_as >= 0) {
    /* A tensor that is updated in place has one key for both its uses. */
    if (strcmp(tensor->name, problem->inputs[tensor->same_as].name) != 0)
      kiln_append(line, size, " %s=same:%s", tensor->name, problem->inputs[tensor->same_as].name);
    return;
  }
  print_word(tensor->name, kiln_type_name(tensor->type), line, size);
  kiln_append_text(line, size, ":");
  kiln_append_text(line, size, kiln_show_shape(tensor->rank, tensor->shape).text);
  if (!is_packed(tensor, NULL)) {
    int64_t order[KILN_MAX_RANK];
    kiln_memory_order(tensor, order);
    const bool ordered = is_packed(tensor, order);
    kiln_append_text(line, size, ordered ? "@" : ":");
    kiln_append_integers(line, size, ordered ? order : tensor->strides, tensor->rank, ',');
  }
  if (tensor->offset != 0)
    kiln_append(line, size, "+%" PRId64, tensor->offset);
}

static void print_options(const kiln_problem *problem, bool function, char *line, size_t size) {
  for (int i = 0; i < problem->option_count; i++)
    if ((strcmp(problem->options[i].key, "fn") == 0) == function)
      print_word(problem->options[i].key, problem->options[i].value, line, size);
}

static void print_without_scalars(const kiln_problem *problem, bool as_key, char *line,
                                  size_t size) {
  line[0] = '\0';
  kiln_append_text(line, size, problem->info.op);
  print_options(problem, true, line, size);
  for (int t = 0; t < problem->info.input_count + problem->info.output_count; t++) {
    const int o = t - problem->info.input_count;
    const kiln_operand *tensor = o < 0 ? &problem->inputs[t] : &problem->outputs[o];
    const kiln_operand shown = as_key ? essence_of(tensor) : *tensor;
    print_tensor(problem, &shown, line, size);
  }
  print_options(problem, false, line, size);
}

void kiln_print_line(const kiln_problem *problem, char *line, size_t size) {
  print_without_scalars(problem, false, line, size);
  for (int i = 0; i < problem->info.scalar_count; i++) {
    print_word(problem->info.scalar_names[i], "", line, size);
    kiln_append_number(line, size, problem->scalars[i]);
  }
}

void kiln_print_key(const kiln_problem *problem, char *line, size_t size) {
  print_without_scalars(problem, true, line, size);
  if (kiln_scalars_need_floats(problem))
    print_word(problem->info.scalar_names[0], "0.5", line, size);
}
