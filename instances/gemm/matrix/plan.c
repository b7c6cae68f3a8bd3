#include "gemm/gpu/planner.h"
#include "gemm/matrix/design.h"

static bool supports(const kiln_request *request, kiln_why *why) {
  const kiln_params *p = request->params;
  if (!supports_types(request->form, p->type, p->d_type, p->compute, why))
    return false;
  const gpu_design design = matrix_design(request);
  const bool wide = p->index != 0;
  return supports_loads(&design, A, p->a_vector_dim, p->a_vector, wide, why) &&
         supports_loads(&design, B, p->b_vector_dim, p->b_vector, wide, why) &&
         supports_design(request->machine, &design, wide, why);
}

GEMM_PLANNER(matrix_design, supports);
