#include "gemm/gpu/planner.h"
#include "gemm/tiled/design.h"

static bool supports(const kiln_request *request, kiln_why *why) {
  const kiln_params *p = request->params;
  if (!supports_types(request->form, p->type, p->d_type, p->compute, why))
    return false;
  const gpu_design design = tiled_design(request);
  const kiln_gemm_form *form = design.form;
  const bool wide = p->index != 0;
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

GEMM_PLANNER(tiled_design, supports);
