#include "gemm/cpu/planning.h"

/* The accumulators, or the packed rows of a, that the stream passes stay in the second-level cache.
 */
enum { CACHED_BYTES = 96 << 10 };

/* The most terms that one lane adds in a row. Along N, each term of a block goes straight to the
 * accumulators, so a run has fewer blocks. */
enum { LANE_TERMS = 4096, BLOCK_ALONG_N = 256 };

/* The long operand is always b. */
static const kiln_gemm_form *form_of(const kiln_request *request) {
  const kiln_gemm_form *form = request->form;
  const int grouped = grouped_axis(form);
  return grouped == AXIS_M || (grouped != AXIS_N && form->m <= form->n) ? form : form->transposed;
}

static cpu_design design_of(const kiln_request *request) {
  const kiln_params *p = request->params;
  const kiln_gemm_form *form = form_of(request);
  const int lanes = lanes_of(request, p->sum_type);
  const int64_t rows = rows_at_once(form), panel = p->micro.vectors * lanes;
  const int64_t cached = kiln_max(CACHED_BYTES / kiln_type_size(p->sum_type) / rows, panel);
  const bool along_k = p->b_vector_dim == DEPTH;
  return (cpu_design){.form = form,
                      .acc_type = p->sum_type,
                      .lanes = lanes,
                      .micro = {rows, panel},
                      .rows = rows,
                      .columns = along_k ? 4096 : cached,
                      .block_n = along_k ? 4096 : cached,
                      .block_k = along_k ? kiln_min(cached, LANE_TERMS * lanes) : BLOCK_ALONG_N,
                      .run_blocks = along_k ? RUN_BLOCKS : LANE_TERMS / BLOCK_ALONG_N,
                      .packs_a = true};
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const kiln_params *p = request->params;
  const kiln_gemm_form *form = form_of(request);
  const kiln_gemm_tensor *b = &form->tensor[B];
  if (!supports_few_rows(form, why))
    return false;
  KILN_REQUIRE(b->type == p->type, "%s is %s, not %s", b->name, kiln_type_name(b->type),
               kiln_type_name(p->type));
  KILN_REQUIRE(is_contiguous(form, B, p->b_vector_dim),
               "%s has the stride %" PRId64 " along %s, not 1", b->name,
               b->strides[p->b_vector_dim], axis_name(form, B, p->b_vector_dim));
  return supports_accumulators(form, p->sum_type, why);
}

/* Along N, each row of a last, partial panel is first copied, for about 90 multiply-adds. */
static double edge_time(const kiln_request *request, const cpu_design *design) {
  const kiln_gemm_form *form = design->form;
  if (form->n % design->micro[AXIS_N] == 0)
    return 0;
  const int64_t products = kiln_ceil_div(form->batches, threads_of(request->machine, form));
  return 90 * (double)form->k * (double)products / (2 * request->machine->instructions_per_us);
}

static double cost(const kiln_request *request) {
  const kiln_params *p = request->params;
  const cpu_design design = design_of(request);
  /* Each pass over a tile of accumulators pays for loading or for totalling them. */
  const bool along_k = p->b_vector_dim == DEPTH;
  const double steps = along_k ? (double)design.form->k / design.lanes : p->lines;
  return cpu_time(request, &design, 0.8 * (steps + 1) / (steps + (along_k ? 12 : 3))) +
         (along_k ? 0 : edge_time(request, &design));
}

static size_t workspace(const kiln_request *request) {
  return cpu_workspace(request, design_of(request));
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  cpu_schedule(request, design_of(request), out);
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *args) {
  cpu_bind(request, form_of(request), binding, args);
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .workspace = workspace,
                                   .schedule = schedule,
                                   .bind = bind,
                                   .args_bytes = sizeof(cpu_args)};
