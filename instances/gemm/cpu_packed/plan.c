#include "gemm/cpu/planner.h"

#include "algorithms/gemm_cpu_packed.h"

typedef gemm_cpu_packed_params params;

static cpu_design design_of(const kiln_request *request) {
  const params *p = request->params;
  const kiln_gemm_form *form = request->form;
  const bool streams = p->stream != GEMM_CPU_PACKED_STREAM_NONE;
  return (cpu_design){.form = p->stream == GEMM_CPU_PACKED_STREAM_B ? form->transposed : form,
                      .sum_type = p->sum_type,
                      .lanes = lanes_of(request, p->sum_type),
                      .micro = {p->micro.rows, p->micro.vectors * lanes_of(request, p->sum_type)},
                      .rows = p->tile.m,
                      .columns = streams ? p->tile.n : kiln_max(p->tile.n, MOST_COLUMNS),
                      .width = p->tile.n,
                      .depth = p->tile.k,
                      .packs_a = !streams,
                      .packs_b = true};
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const cpu_design design = design_of(request);
  const kiln_gemm_tensor *streamed = &design.form->tensor[A];
  if (!supports_sums(request->form, design.sum_type, why))
    return false;
  KILN_REQUIRE(design.packs_a || streamed->type == design.sum_type,
               "it streams %s, which is %s, not %s", streamed->name, kiln_type_name(streamed->type),
               kiln_type_name(design.sum_type));
  KILN_REQUIRE(design.packs_a || is_contiguous(design.form, A, DEPTH),
               "it streams %s, which has the stride %" PRId64 " along K, not 1", streamed->name,
               streamed->strides[DEPTH]);
  return true;
}

static double cost(const kiln_request *request) {
  const cpu_design design = design_of(request);
  return packed_time(request, &design);
}

const kiln_planner gemm_cpu_packed_planner = {.supports = supports,
                                              .cost = cost,
                                              .workspace = workspace,
                                              .schedule = schedule,
                                              .bind = bind,
                                              .args_bytes = sizeof(cpu_args)};
