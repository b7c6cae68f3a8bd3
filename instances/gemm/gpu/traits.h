/* What the measured correction is told of any GPU design. */
#ifndef KILN_GEMM_GPU_TRAITS_H
#define KILN_GEMM_GPU_TRAITS_H

#include "gemm/gpu/cost.h"

/* Rows, columns or terms that a side's last tile has past the edge. */
static inline double overhang(const gpu_design *design, int axis) {
  const int64_t size = axis == AXIS_K ? design->form->k : axis_size(design->form, D, axis);
  const int64_t side =
      axis == AXIS_K ? design->tile[axis] : design->tile[axis] * design->cluster[axis];
  return (double)(kiln_round_up(size, side) - size);
}

/* The design's time with its best split. */
static inline double estimate(const kiln_request *request, const gpu_design *design) {
  const kiln_gemm_form *form = design->form;
  const gpu_time time = time_of(request->machine, design);
  kiln_trait(request, "rows", (double)form->m);
  kiln_trait(request, "columns", (double)form->n);
  kiln_trait(request, "batches", (double)form->batches);
  kiln_trait(request, "element_bytes", kiln_type_size(form->tensor[A].type));
  kiln_trait(request, "epilogue", request->function->cost + request->function->input_count);
  kiln_trait(request, "tile_m", design->tile[AXIS_M]);
  kiln_trait(request, "tile_n", design->tile[AXIS_N]);
  kiln_trait(request, "tile_k", design->tile[AXIS_K]);
  kiln_trait(request, "resident", design->resident);
  kiln_trait(request, "splits", time.splits);
  kiln_trait(request, "steps", time.steps);
  kiln_trait(request, "fill", 8 * time.fill);
  kiln_trait(request, "idle_share", 8 * (1 - time.fill / fmax(ceil(time.fill), 1)));
  kiln_trait(request, "spare_m", 8 * overhang(design, AXIS_M) / design->tile[AXIS_M]);
  kiln_trait(request, "spare_n", 8 * overhang(design, AXIS_N) / design->tile[AXIS_N]);
  kiln_trait(request, "spare_k", 8 * overhang(design, AXIS_K) / fmax((double)form->k, 1));
  kiln_trait(request, "busy_share", 16 * time.busy_us / time.us);
  kiln_trait(request, "waiting_share", 16 * time.waiting_us / time.us);
  kiln_trait(request, "memory_share", 16 * time.memory_us / time.us);
  return time.us;
}

/* For operands that are plain matrices. */
static inline void describe_layouts(const kiln_request *request, const kiln_gemm_form *form) {
  const int a = nearest_axis(form, A), b = nearest_axis(form, B);
  kiln_trait(request, "a_along_k", a == DEPTH);
  kiln_trait(request, "b_along_k", b == DEPTH);
  kiln_trait(request, "a_alignment", (double)kiln_min(line_alignment(&form->tensor[A], a), 128));
  kiln_trait(request, "b_alignment", (double)kiln_min(line_alignment(&form->tensor[B], b), 128));
  kiln_trait(request, "d_alignment",
             (double)kiln_min(line_alignment(&form->tensor[D], AXIS_N), 128));
}

#endif
