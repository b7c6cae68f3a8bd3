#include <inttypes.h>
#include <string.h>

#include "problem/line.h"
#include "problem/operand.h"
#include "text.h"

/* The stride of an axis of size 1 means nothing, and so is not worth a longer line. */
static bool is_packed(const kiln_operand *tensor, const int64_t *order) {
  int64_t packed[KILN_MAX_RANK];
  kiln_packed_strides(tensor->rank, tensor->shape, order, packed);
  for (int i = 0; i < tensor->rank; i++)
    if (tensor->shape[i] > 1 && tensor->strides[i] != packed[i])
      return false;
  return true;
}

static void print_tensor(const kiln_problem *problem, const kiln_operand *tensor, char *line,
                         size_t size) {
  if (tensor->same_as >= 0) {
    /* A tensor that is updated in place has one key for both its uses. */
    if (strcmp(tensor->name, problem->inputs[tensor->same_as].name) != 0)
      kiln_append(line, size, " %s=same:%s", tensor->name, problem->inputs[tensor->same_as].name);
    return;
  }
  kiln_append(line, size, " %s=%s:%s", tensor->name, kiln_type_name(tensor->type),
              kiln_show_shape(tensor->rank, tensor->shape).text);
  if (!is_packed(tensor, NULL)) {
    int64_t order[KILN_MAX_RANK];
    kiln_memory_order(tensor, order);
    const bool ordered = is_packed(tensor, order);
    kiln_append(line, size, ordered ? "@" : ":");
    kiln_append_integers(line, size, ordered ? order : tensor->strides, tensor->rank, ',');
  }
  if (tensor->offset != 0)
    kiln_append(line, size, "+%" PRId64, tensor->offset);
}

static void print_options(const kiln_problem *problem, bool function, char *line, size_t size) {
  for (int i = 0; i < problem->option_count; i++)
    if ((strcmp(problem->options[i].key, "fn") == 0) == function)
      kiln_append(line, size, " %s=%s", problem->options[i].key, problem->options[i].value);
}

void kiln_print_line(const kiln_problem *problem, char *line, size_t size) {
  line[0] = '\0';
  kiln_append(line, size, "%s", problem->info.op);
  print_options(problem, true, line, size);
  for (int i = 0; i < problem->info.input_count; i++)
    print_tensor(problem, &problem->inputs[i], line, size);
  for (int i = 0; i < problem->info.output_count; i++)
    print_tensor(problem, &problem->outputs[i], line, size);
  print_options(problem, false, line, size);
  for (int i = 0; i < problem->info.scalar_count; i++) {
    kiln_append(line, size, " %s=", problem->scalar_names[i]);
    kiln_append_number(line, size, problem->scalars[i]);
  }
}
