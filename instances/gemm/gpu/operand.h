/* How a main loop finds the elements of a and b: through a view of each as OUTER x DEPTH.
 *
 * Main loops know a factor only by `operand_data` and `operand_place`, so an op whose factors are
 * other views supplies its own. */
#ifndef KILN_GEMM_GPU_OPERAND_H
#define KILN_GEMM_GPU_OPERAND_H

#include "gemm/gpu/walk.h"
#include "kiln/device.h"

/* What operand_place needs of a job. */
typedef const gemm_args *operands;

static inline operands operands_of(const gemm_args *args, const gemm_job *job) {
  (void)job;
  return args;
}

static inline const type_t *operand_data(const gemm_args *args, const gemm_job *job, int role) {
  const gemm_tensor *tensor = &args->data.tensor[role];
  int64_t offset = offset_at(tensor, &job->batch, 0, 0);
#ifdef __NVPTX__
  /* A shuffle hides where it came from, or ptxas would work it out again in every step. */
  offset = (int64_t)((uint64_t)kiln_shuffle((uint32_t)(offset >> 32), 0) << 32 |
                     kiln_shuffle((uint32_t)offset, 0));
#endif
  return (const type_t *)tensor->data + offset;
}

/* `contiguous` is the axis that the planner has found to have a stride of 1, or NO_AXIS. */
static inline kiln_view operand_view(const gemm_data *data, int role, int contiguous) {
  kiln_layout layout = {.shape = KILN_TUPLE((kiln_index)data->size[role], (kiln_index)data->k)};
  KILN_FOR (axis, 2)
    layout.stride[axis] = axis == contiguous ? 1 : (kiln_index)data->tensor[role].strides[axis];
  return kiln_view_of(layout);
}

#define OPERAND_PLACE(name, role, contiguous)                                                      \
  static inline kiln_place name(const gemm_args *args, kiln_index outer, kiln_index k) {           \
    const kiln_view view = operand_view(&args->data, role, contiguous);                            \
    const kiln_window window = kiln_window_at(&view, KILN_TUPLE(outer, k));                        \
    return kiln_window_place(&view, &window);                                                      \
  }

/* Each is optimised once, however many loads use it. */
OPERAND_PLACE(place_in_a, A, A_AXIS)
OPERAND_PLACE(place_in_b, B, B_AXIS)

static inline kiln_place operand_place(const operands *of, int role, kiln_index outer,
                                       kiln_index k) {
  return role == A ? place_in_a(*of, outer, k) : place_in_b(*of, outer, k);
}

#endif
