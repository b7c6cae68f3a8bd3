/* What the GPU's planner and the CPU's share: the workspace, and the kernels' argument. */
#ifndef KILN_ROWS_PLANNING_H
#define KILN_ROWS_PLANNING_H

#include "common/cost.h"
#include "rows/args.h"

#define EACH_ROLE(role, form, first)                                                               \
  for (int role = (first); (role) < (form)->roles; (role)++)                                       \
    if (rows_has(form, role))

static inline bool writes_elements(const rows_form *form) {
  return rows_has(form, ROWS_RESULT);
}

/* Whether the pass over the elements sums dscale. A group norm's comes from its partial results. */
static inline bool sums_columns(const rows_form *form) {
  return rows_has(form, ROWS_DSCALE) && !form->channels;
}

/* The bytes of the tensors in some roles, with an element that repeats counted once. */
static inline double bytes_in(const rows_form *form, int first, int end) {
  double bytes = 0;
  for (int role = first; role < end; role++) {
    const rows_tensor *tensor = &form->tensor[role];
    double own = tensor->name ? kiln_type_size(tensor->type) : 0;
    for (int i = 0; own > 0 && i < form->k_rank + form->m_rank; i++) {
      const int axis = i < form->k_rank ? i : ROWS_M(i - form->k_rank);
      own *= tensor->strides[axis] ? (double)form->shape[axis] : 1;
    }
    bytes += own;
  }
  return bytes;
}

/* Whether x's rows lie closer together than the elements of one do. */
static inline bool rows_are_inner(const rows_form *form) {
  const int64_t *strides = form->tensor[ROWS_X].strides;
  return form->rows > 1 && strides[ROWS_M(0)] > 0 &&
         (form->length == 1 || strides[ROWS_M(0)] < strides[0]);
}

/* Where each array starts, in bytes. The partial results come first. */
typedef struct workspace_layout {
  size_t finished, sums, end;
  rows_columns columns;
} workspace_layout;

/* With `staged`, partial results and coefficients pass through the workspace. */
static inline workspace_layout layout_of(const rows_form *form, const rows_grid *grid, bool staged,
                                         int real_bytes) {
  const int64_t rows = staged ? form->rows : 0;
  const int64_t partials = rows * grid->parts * ROWS_PARTIAL_FIELDS * real_bytes,
                finished = writes_elements(form) ? rows * ROWS_MOST_COEFFICIENTS * real_bytes : 0;
  workspace_layout made = {.finished = (size_t)kiln_round_up(partials, 64)};
  made.sums = made.end = made.finished + (size_t)kiln_round_up(finished, 64);
  if (sums_columns(form)) {
    const int64_t plane = grid->slabs * form->length;
    made.columns = (rows_columns){form->length, grid->slabs, .stride = 1, .dbias = plane};
    made.end += (size_t)(plane * (rows_has(form, ROWS_DBIAS) ? 2 : 1) * real_bytes);
  } else if (rows_has(form, ROWS_DSCALE)) {
    made.columns = (rows_columns){form->channels, grid->parts * (rows / form->channels),
                                  .stride = ROWS_PARTIAL_FIELDS, .dbias = 1};
    made.sums = (size_t)real_bytes; /* past the first pivot */
  }
  return made;
}

static inline bool fits_workspace(const kiln_request *request, workspace_layout layout) {
  return !request->options->limit_workspace || layout.end <= request->options->max_workspace;
}

static inline void describe_rows(const rows_form *form, const rows_grid *grid,
                                 workspace_layout layout, rows_args *args) {
  args->rows = form->rows;
  args->length = form->length;
  args->run = form->run;
  args->option = form->option;
  args->m_rank = form->m_rank;
  args->k_rank = form->k_rank;
  args->reduction = form->reduction;
  args->compute = form->compute;
  args->grid = *grid;
  args->parts = kiln_extent_of(grid->parts);
  args->slices = kiln_extent_of(grid->slices);
  args->slabs = kiln_extent_of(grid->slabs);
  args->groups = kiln_extent_of(grid->groups);
  args->members = kiln_extent_of(form->members);
  args->count = (double)form->length * (double)form->members;
  args->per_count = 1 / fmax(args->count, 1);
  args->finished_at = (int64_t)layout.finished;
  args->sums_at = (int64_t)layout.sums;
  args->columns = layout.columns;
  for (int axis = 0; axis < ROWS_AXES; axis++)
    args->shape[axis] = kiln_extent_of(kiln_max(form->shape[axis], 1));
  for (int role = 0; role < form->roles; role++) {
    args->tensor[role].type = form->tensor[role].type;
    for (int axis = 0; axis < ROWS_AXES; axis++)
      args->tensor[role].strides[axis] = form->tensor[role].strides[axis];
  }
}

static inline void bind_rows(const kiln_request *request, const kiln_binding *binding, void *to) {
  const rows_form *form = request->form;
  rows_args *args = to;
  EACH_ROLE (role, form, 0) {
    const rows_tensor *tensor = &form->tensor[role];
    args->tensor[role].data = tensor->is_output ? binding->outputs[tensor->place]
                                                : (void *)binding->inputs[tensor->place];
  }
  args->workspace = binding->workspace;
  args->scalar = form->own_scalars ? binding->scalars[0] : 0;
  for (int i = 0; i < request->function->scalar_count; i++)
    args->function_scalars[i] = binding->scalars[form->own_scalars + i];
}

#define ROWS_ARGS_SIZES                                                                            \
  .args_bytes = offsetof(rows_args, tensor[ROWS_FUSED]), .tensor_bytes = sizeof(rows_operand)

#endif
