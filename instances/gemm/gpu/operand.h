/* An operand as a main loop sees it, its tiles along K, and the plans by which a block copies one.
 */
#ifndef KILN_GEMM_GPU_OPERAND_H
#define KILN_GEMM_GPU_OPERAND_H

#include "gemm/gpu/scheduler.h"
#include "kiln/device.h"

/* One product's a or b, as OUTER x DEPTH. It is all that a main loop knows of its op. `locate` may
 * be given a coordinate past an edge, where its result is not used. */
typedef struct gemm_operand {
  const type_t *data;
  const gemm_data *gemm; /* for its sizes */
  kiln_place (*locate)(const void *context, kiln_tuple coord);
  const void *context;
} gemm_operand;

/* For main loops with 32-bit indices, which add a row's offset to a term's. */
KILN_GLUE uint32_t offset_at_term(const gemm_operand *of, kiln_index row, kiln_index k) {
  return (uint32_t)of->locate(of->context, KILN_TUPLE(row, k)).offset;
}

/* What lies past the operand's edge reads as zero. */
KILN_GLUE kiln_tensor operand_tile(const gemm_operand operands[2], int role, kiln_tuple shape,
                                   const work_tile *work, kiln_index k_tile) {
  const gemm_operand *of = &operands[role];
  const kiln_tuple sizes = KILN_TUPLE((kiln_index)of->gemm->size[role], (kiln_index)of->gemm->k);
  const kiln_tensor whole =
      kiln_tensor_by(of->data, sizeof(type_t), KILN_GLOBAL, sizes, of->locate, of->context);
  return kiln_local_tile(whole, shape, KILN_TUPLE(work->tile[role], k_tile), KILN_PACKED);
}

/* Thread numbers, and a thread's accesses, go along this axis first. */
static inline kiln_tuple order_from(int axis) {
  return KILN_TUPLE(axis, !axis);
}

/* The planner has checked that each is aligned, and on one side of any edge. */
static inline kiln_vectors whole_vectors(int axis, int width) {
  return (kiln_vectors){.axis = axis, .width = width, .whole = true};
}

#endif
