/* The run-time rules and the binding that elementwise planners share. */
#ifndef KILN_ELEMENTWISE_PLANNING_H
#define KILN_ELEMENTWISE_PLANNING_H

#include "elementwise/args.h"
#include "kiln/algorithm.h"

typedef kiln_elementwise_form problem_form;

/* The problem's axes in the order in which a kernel walks them. The first `leading` are the ones
 * that a vector may span. */
typedef struct axis_order {
  int count, leading;
  int axis[KILN_MAX_RANK];
} axis_order;

static inline axis_order natural_order(const problem_form *form) {
  return (axis_order){form->rank, form->rank, {0, 1, 2, 3, 4, 5, 6, 7}};
}

static inline int element_size(const problem_form *form, int t) {
  return kiln_type_size(form->tensor[t].type);
}

static inline bool is_copy(const kiln_function *function) {
  return function->input_count == 1 && function->output_count == 1 &&
         function->steps[function->results[0]].operation == KILN_OP_INPUT;
}

/* A copy of f32 moves bits, so one for i32 would be the same code. */
static inline bool copies_words(const kiln_request *request, const kiln_type *types) {
  const problem_form *form = request->form;
  return is_copy(request->function) && form->tensor[0].type == KILN_I32 &&
         form->tensor[1].type == KILN_I32 && types[0] == KILN_F32 && types[1] == KILN_F32;
}

static inline bool has_types(const kiln_request *request, const kiln_type *types, kiln_type compute,
                             kiln_why *why) {
  const problem_form *form = request->form;
  if (copies_words(request, types))
    return true;
  for (int t = 0; t < form->tensors; t++)
    KILN_REQUIRE(form->tensor[t].type == types[t], "%s is %s, not %s", form->tensor[t].name,
                 kiln_type_name(form->tensor[t].type), kiln_type_name(types[t]));
  KILN_REQUIRE(form->compute == compute,
               "a scalar that is no 32-bit integer needs %s, but it computes in %s",
               kiln_type_name(form->compute), kiln_type_name(compute));
  return true;
}

/* `index` is the parameter's choice: 0 for 32 bits. A kernel may index a tile past the end. */
static inline bool fits_index(const problem_form *form, int index, kiln_why *why) {
  const int64_t limit = INT32_MAX - (1 << 20);
  if (index != 0)
    return true;
  for (int t = 0; t < form->tensors; t++)
    KILN_REQUIRE(form->tensor[t].span <= limit,
                 "%s spans %" PRId64 " elements, more than the %" PRId64 " of a 32-bit index",
                 form->tensor[t].name, form->tensor[t].span, limit);
  return true;
}

/* How many consecutive indices are consecutive in a tensor's memory (`unit` 1), or are all one
 * element (`unit` 0). `axes` gets how many axes that takes. */
static inline int64_t run_of(const problem_form *form, int t, axis_order order, int unit,
                             int *axes) {
  int64_t run = 1;
  int i = 0;
  for (; i < order.leading && form->tensor[t].strides[order.axis[i]] == run * unit; i++)
    run *= form->shape[order.axis[i]];
  if (axes)
    *axes = i;
  return run;
}

/* Whether every group of `width` indices is one aligned access. With `tail`, the kernel itself
 * sees to the last few elements of a tensor that is one run. */
static inline bool fits_vector(const problem_form *form, int t, axis_order order, int width,
                               bool tail, kiln_why *why) {
  const kiln_elementwise_tensor *tensor = &form->tensor[t];
  const char *name = tensor->name;
  if (width == 1)
    return true;
  int axes = 0;
  const int64_t run = run_of(form, t, order, 1, &axes);
  KILN_REQUIRE(axes > 0, "%s has stride %" PRId64 " along the vector, and %s_vector = %d needs 1",
               name, tensor->strides[order.axis[0]], name, width);
  KILN_REQUIRE(run % width == 0 || (tail && axes == order.count),
               "%s comes in runs of %" PRId64 " elements, not a multiple of %s_vector = %d", name,
               run, name, width);
  for (int i = axes; i < order.count; i++)
    KILN_REQUIRE(tensor->strides[order.axis[i]] % width == 0,
                 "%s's stride %" PRId64 " is not a multiple of %s_vector = %d", name,
                 tensor->strides[order.axis[i]], name, width);
  KILN_REQUIRE(tensor->alignment >= width * element_size(form, t),
               "%s is aligned to %d bytes, and %s_vector = %d needs %d", name, tensor->alignment,
               name, width, width * element_size(form, t));
  return true;
}

/* Whether every group of `width` indices is one element of an input. */
static inline bool fits_splat(const problem_form *form, int t, axis_order order, int width,
                              bool tail) {
  int axes = 0;
  const int64_t run = run_of(form, t, order, 0, &axes);
  return t < form->inputs && axes > 0 && (run % width == 0 || (tail && axes == order.count));
}

static inline void rely_on_alignment(const problem_form *form, int t, int width,
                                     kiln_schedule *schedule) {
  const int bytes = width * element_size(form, t);
  if (t < form->inputs)
    schedule->input_alignment[t] = bytes;
  else
    schedule->output_alignment[t - form->inputs] = bytes;
}

static inline void launch_once(kiln_schedule *schedule, int64_t blocks) {
  schedule->launches[schedule->launch_count++] = (kiln_launch){.blocks = blocks};
}

static inline linear_args *fill_linear_args(const problem_form *form, kiln_schedule *schedule) {
  linear_args *args = (linear_args *)schedule->args;
  args->rank = form->rank;
  args->compute = form->compute;
  args->elements = form->elements;
  for (int i = 0; i < KILN_MAX_RANK; i++)
    args->extents[i] = kiln_extent_of(form->shape[i]);
  for (int t = 0; t < form->tensors; t++) {
    args->tensor[t].type = form->tensor[t].type;
    for (int i = 0; i < KILN_MAX_RANK; i++)
      args->tensor[t].strides[i] = form->tensor[t].strides[i];
  }
  return args;
}

static inline void bind_data(const kiln_request *request, const kiln_binding *binding, void *args) {
  const problem_form *form = request->form;
  elementwise_data *data = args;
  for (int t = 0; t < form->tensors; t++)
    data->tensor[t] =
        t < form->inputs ? (void *)binding->inputs[t] : binding->outputs[t - form->inputs];
  for (int i = 0; i < request->function->scalar_count; i++) {
    if (form->compute == KILN_F32)
      data->scalar[i].f32 = (float)binding->scalars[i];
    else if (form->compute == KILN_F64)
      data->scalar[i].f64 = binding->scalars[i];
    else
      data->scalar[i].i64 = (int32_t)binding->scalars[i];
  }
}

#endif
