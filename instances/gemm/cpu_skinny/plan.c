#include "gemm/cpu/planner.h"

#include "algorithms/gemm_cpu_skinny.h"

typedef gemm_cpu_skinny_params params;

/* The sums, or the packed rows of a, that the stream passes stay in the second-level cache. */
enum { MOST_ROWS = 32, CACHED_BYTES = 96 << 10 };

static cpu_design design_of(const kiln_request *request) {
  const params *p = request->params;
  const kiln_gemm_form *given = request->form,
                       *form = given->m <= given->n ? given : given->transposed;
  const int64_t rows = kiln_max(form->m, 1),
                panel = p->micro.vectors * lanes_of(request, p->sum_type);
  const int64_t cached = kiln_max(CACHED_BYTES / kiln_type_size(p->sum_type) / rows, panel);
  const bool along_k = p->b_vector_dim == DEPTH;
  return (cpu_design){.form = form,
                      .sum_type = p->sum_type,
                      .lanes = lanes_of(request, p->sum_type),
                      .micro = {rows, panel},
                      .rows = rows,
                      .columns = along_k ? 4096 : cached,
                      .width = along_k ? 4096 : cached,
                      .depth = along_k ? cached : 256,
                      .packs_a = true};
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const params *p = request->params;
  const kiln_gemm_form *form = design_of(request).form;
  const kiln_gemm_tensor *b = &form->tensor[B];
  KILN_REQUIRE(form->m <= MOST_ROWS, "the short side, %s = %" PRId64 ", is more than %d",
               form->m_name, form->m, MOST_ROWS);
  KILN_REQUIRE(b->type == p->type, "%s is %s, not %s", b->name, kiln_type_name(b->type),
               kiln_type_name(p->type));
  KILN_REQUIRE(is_contiguous(form, B, p->b_vector_dim),
               "%s has the stride %" PRId64 " along %s, not 1", b->name,
               b->strides[p->b_vector_dim], axis_name(form, B, p->b_vector_dim));
  return supports_sums(form, p->sum_type, why);
}

static double cost(const kiln_request *request) {
  const params *p = request->params;
  const cpu_design design = design_of(request);
  /* Each pass over a tile of sums pays for loading or for totalling them. */
  const double steps = p->b_vector_dim == DEPTH ? (double)design.form->k / design.lanes : p->lines;
  return cpu_time(request, &design,
                  0.8 * (steps + 1) / (steps + (p->b_vector_dim == DEPTH ? 12 : 3)));
}

const kiln_planner gemm_cpu_skinny_planner = {.supports = supports,
                                              .cost = cost,
                                              .workspace = workspace,
                                              .schedule = schedule,
                                              .bind = bind,
                                              .args_bytes = sizeof(cpu_args)};
