#include "algorithms/gemm_tiled.h"
#include "gemm/gpu/planner.h"

typedef gemm_tiled_params params;

static int vector_of(const kiln_request *request, int role) {
  const params *p = request->params;
  return role == A ? p->a_vector : p->b_vector;
}

/* Of all threads in one step. Reads of shared memory and copies take slots from the products. */
static double step_instructions(const params *p) {
  const double products = (double)p->tile.m * p->tile.n * p->tile.k;
  const double per_product =
      1.0 / (p->thread_tile.m * p->repeats.m) + 1.0 / (p->thread_tile.n * p->repeats.n);
  const double copies =
      p->tile.k * ((double)p->tile.m / p->a_vector + (double)p->tile.n / p->b_vector);
  return products * (kiln_type_size(p->sum_type) / 4.0 + per_product) +
         (p->exact ? 12 : 16) * copies;
}

static gpu_design design_of(const kiln_request *request) {
  const params *p = request->params;
  const kiln_gemm_form *form = request->form;
  const double step_us = step_instructions(p) / request->machine->instructions_per_us;
  return (gpu_design){.form = p->d_vector_dim == AXIS_N ? form : form->transposed,
                      .tile = {p->tile.m, p->tile.n, p->tile.k},
                      .cluster = {1, 1, 1},
                      .threads = p->block,
                      .shared_bytes = p->shared_bytes,
                      .resident = p->resident,
                      .split = p->split,
                      .sum_bytes = kiln_type_size(p->sum_type),
                      .run = p->d_vector,
                      .run_axis = p->d_vector_dim,
                      .step_us = step_us,
                      .step_latency_us = kiln_overlap(0.6, step_us),
                      .tile_us = 1 + p->tile.m * p->tile.n * 1.5e-4,
                      .launch_us = 2};
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const params *p = request->params;
  if (!supports_types(request->form, p->type, p->d_type, p->compute, why))
    return false;
  const gpu_design design = design_of(request);
  const kiln_gemm_form *form = design.form;
  const bool wide = p->index == GEMM_TILED_INDEX_64;
  for (int axis = AXIS_M; p->exact && axis <= AXIS_K; axis++) {
    const int64_t size = axis == AXIS_K ? form->k : axis_size(form, D, axis);
    KILN_REQUIRE(size % design.tile[axis] == 0,
                 "it is exact, and %s = %" PRId64 " is not a multiple of its tile's %d",
                 axis == AXIS_K ? "K" : outer_name(form, axis), size, design.tile[axis]);
  }
  return supports_loads(&design, A, p->a_vector_dim, p->a_vector, wide, why) &&
         supports_loads(&design, B, p->b_vector_dim, p->b_vector, wide, why) &&
         supports_design(request->machine, &design, wide, why);
}

const kiln_planner gemm_tiled_planner = GPU_PLANNER;
