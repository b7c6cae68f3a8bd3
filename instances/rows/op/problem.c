#include "rows/op/problem.h"

#include <string.h>

kiln_status kiln_rows_new(const char *op, const kiln_function *function, rows_builder *b) {
  const int roles = ROWS_FUSED + (function ? function->input_count - 1 : 0);
  *b = (rows_builder){0};
  KILN_TRY(kiln_problem_new(op, function, sizeof(rows_form) + (size_t)roles * sizeof(rows_tensor),
                            &b->problem));
  b->form = b->problem->form;
  b->form->roles = roles;
  b->form->members = 1;
  return KILN_OK;
}

kiln_status kiln_rows_shape(rows_builder *b, const char *name, const kiln_tensor_desc *desc,
                            const int32_t *axes, int count) {
  KILN_CHECK(desc->type != KILN_NO_TYPE, "the input %s is missing", name);
  KILN_TRY(kiln_operand_from(name, desc, &b->data));
  b->data = kiln_packed_like(&b->data);
  b->rank = b->data.rank;
  memcpy(b->shape, b->data.shape, sizeof b->data.shape);
  KILN_CHECK(axes || count == 0, "reduce_count is set, but reduce is NULL");
  KILN_CHECK(count >= 0 && count <= b->rank, "reduce names %d axes, but %s has %d", count, name,
             b->rank);
  b->reduced = axes ? 0 : 1U << b->rank >> 1;
  for (int i = 0; i < count; i++) {
    KILN_CHECK(axes[i] >= 0 && axes[i] < b->rank,
               "reduce names axis %d, but %s has %d axes, counting from 0", axes[i], name, b->rank);
    KILN_CHECK(!(b->reduced >> axes[i] & 1), "reduce names axis %d twice", axes[i]);
    b->reduced |= 1U << axes[i];
  }
  return KILN_OK;
}

kiln_status kiln_rows_add_reduce_option(const rows_builder *b) {
  int64_t axes[KILN_MAX_RANK];
  int count = 0;
  for (int axis = 0; axis < b->rank; axis++)
    if (b->reduced >> axis & 1)
      axes[count++] = axis;
  return kiln_problem_add_integers(b->problem, "reduce", axes, count);
}

/* A tensor of every axis follows the data's order in memory. Any other is row-major. */
static kiln_operand usual_for(const rows_builder *b, rows_use use) {
  kiln_operand usual = b->data;
  if (use.axes != ROWS_ALL_AXES) {
    usual.rank = 0;
    for (int axis = 0; axis < b->rank; axis++)
      if (use.axes >> axis & 1)
        usual.shape[usual.rank++] = b->shape[axis];
    kiln_packed_strides(usual.rank, usual.shape, NULL, usual.strides);
  }
  usual.type = use.type;
  return usual;
}

/* As in NumPy, shapes line up at their last axis, and a size of 1 stretches. */
static bool broadcast(const rows_builder *b, const kiln_operand *tensor, int64_t *strides) {
  bool fits = tensor->rank <= b->rank;
  for (int i = 0, axis = b->rank - tensor->rank; fits && i < tensor->rank; i++, axis++) {
    fits = tensor->shape[i] == 1 || tensor->shape[i] == b->shape[axis];
    strides[axis] = tensor->shape[i] == 1 ? 0 : tensor->strides[i];
  }
  return fits;
}

/* The tensor has just the given axes, or it has them all, with a size of 1 in the others. */
static bool match(const rows_builder *b, unsigned axes, const kiln_operand *tensor,
                  int64_t *strides) {
  const bool keeps_rank = tensor->rank == b->rank;
  int own = 0;
  for (int axis = 0; axis < b->rank; axis++) {
    const bool has = axes >> axis & 1;
    if (!has && !keeps_rank)
      continue;
    if (own == tensor->rank || tensor->shape[own] != (has ? b->shape[axis] : 1))
      return false;
    strides[axis] = has ? tensor->strides[own] : 0;
    own++;
  }
  return own == tensor->rank;
}

kiln_status kiln_rows_add(rows_builder *b, rows_use use, const kiln_tensor_desc *desc) {
  kiln_problem *problem = b->problem;
  const kiln_operand usual = usual_for(b, use);
  const kiln_tensor_desc whole = kiln_completed(desc, &usual);
  const int place = use.output ? problem->info.output_count : problem->info.input_count;
  KILN_TRY(use.output ? kiln_problem_add_output(problem, use.name, desc, &usual)
                      : kiln_problem_add_input(problem, use.name, &whole));
  const kiln_operand *added = use.output ? &problem->outputs[place] : &problem->inputs[place];
  KILN_CHECK(use.any_type || kiln_type_is_float(added->type), "%s is %s, but %s takes floats",
             use.name, kiln_type_name(added->type), problem->info.op);
  int64_t *strides = b->strides[use.role];
  KILN_CHECK(use.broadcasts ? broadcast(b, added, strides) : match(b, use.axes, added, strides),
             "%s has the shape %s, but should %s %s", use.name, KILN_SHAPE_OF(added),
             use.broadcasts ? "broadcast to" : "have", KILN_SHAPE_OF(&usual));
  b->form->tensor[use.role] = (rows_tensor){.name = use.name,
                                            .type = added->type,
                                            .alignment = (int16_t)kiln_alignment_of(added),
                                            .place = (int8_t)place,
                                            .is_output = use.output};
  return KILN_OK;
}

kiln_type kiln_rows_statistic_type(const rows_builder *b) {
  for (int i = 0; i < b->problem->info.input_count; i++)
    if (b->problem->inputs[i].type == KILN_F64)
      return KILN_F64;
  return KILN_F32;
}

void kiln_rows_count_places(rows_builder *b) {
  int64_t stride = 1;
  for (int axis = b->rank - 1; axis >= 0; axis--) {
    b->strides[ROWS_PLACE][axis] = b->reduced >> axis & 1 ? stride : 0;
    stride *= b->reduced >> axis & 1 ? b->shape[axis] : 1;
  }
}

kiln_status kiln_rows_take_reduce(kiln_keys *keys, int32_t storage[KILN_MAX_RANK],
                                  const int32_t **axes, int32_t *count) {
  int given = -1;
  KILN_TRY(kiln_take_axes(keys, "reduce", storage, &given));
  *axes = given < 0 ? NULL : storage;
  *count = given < 0 ? 0 : given;
  return KILN_OK;
}

kiln_status kiln_rows_refuse(const rows_builder *b, const char *name,
                             const kiln_tensor_desc *desc) {
  KILN_CHECK(!kiln_is_described(desc), "%s is given, but %s has no such tensor", name,
             b->problem->info.op);
  return KILN_OK;
}

uint16_t kiln_rows_input_bit(const kiln_problem *problem, int role) {
  const rows_form *form = problem->form;
  const bool is_input = rows_has(form, role) && !form->tensor[role].is_output;
  return is_input ? (uint16_t)(1U << form->tensor[role].place) : 0;
}
