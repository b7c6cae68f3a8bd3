#include "algorithms/gemm_matrix.h"
#include "gemm/gpu/planner.h"

typedef gemm_matrix_params params;
#include "gemm/matrix/design.h"

static bool supports(const kiln_request *request, kiln_why *why) {
  const params *p = request->params;
  if (!supports_types(request->form, p->type, p->d_type, p->compute, why))
    return false;
  const gpu_design design = design_of(request);
  const bool wide = p->index == GEMM_MATRIX_INDEX_64;
  return supports_loads(&design, A, p->a_vector_dim, p->a_vector, wide, why) &&
         supports_loads(&design, B, p->b_vector_dim, p->b_vector, wide, why) &&
         supports_design(request->machine, &design, wide, why);
}

const kiln_planner gemm_matrix_planner = GPU_PLANNER;
