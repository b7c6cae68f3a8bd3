#include "gemm/cpu/planning.h"
#include "gemm/cpu_weights/args.h"

/* The packed rows of a stay in the first-level cache. */
enum { CACHED_FLOATS = 6 << 10, REGION_COLUMNS = 1024 };

/* The weights are always b. */
static const kiln_gemm_form *form_of(const kiln_request *request) {
  const kiln_gemm_form *form = request->form;
  const kiln_type type = ((const kiln_params *)request->params)->weight_type;
  const int grouped = grouped_axis(form);
  const bool swaps =
      form->tensor[B].type != type || (form->tensor[A].type == type && form->n < form->m);
  return grouped == AXIS_M || (grouped != AXIS_N && !swaps) ? form : form->transposed;
}

static cpu_design design_of(const kiln_request *request) {
  const kiln_params *p = request->params;
  const kiln_gemm_form *form = form_of(request);
  const int64_t rows = rows_at_once(form);
  return (cpu_design){.form = form,
                      .acc_type = KILN_F32,
                      .lanes = request->lanes,
                      .micro = {rows, 16},
                      .rows = rows,
                      .columns = REGION_COLUMNS,
                      .block_n = REGION_COLUMNS,
                      .block_k =
                          kiln_min(CACHED_FLOATS / kiln_min(rows, 8), TABLE_GROUPS * p->group),
                      .run_blocks = RUN_BLOCKS,
                      .k_multiple = K_MULTIPLE,
                      .packs_a = true};
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const kiln_params *p = request->params;
  const kiln_gemm_form *form = form_of(request);
  const kiln_gemm_tensor *b = &form->tensor[B];
  const kiln_gemm_scaling *by = kiln_gemm_scaling_of(form, B);
  if (!supports_type(b, p->weight_type, why) || !supports_few_rows(form, why))
    return false;
  KILN_REQUIRE(form->k > 0 && grouped_axis(form) != BY_TERMS,
               "it sums over all of a K of 1 or more");
  KILN_REQUIRE(is_contiguous(form, B, DEPTH) && line_alignment(b, DEPTH) > 0,
               "%s is not contiguous along K, from the start of a byte", b->name);
  KILN_REQUIRE(by->block[OUTER] == 1 || (by->scale.strides[OUTER] | by->zero.strides[OUTER]) == 0,
               "%s's blocks have %" PRId64 " elements along %s, not 1", b->name, by->block[OUTER],
               form->n_name);
  return supports_blocks(form, B, DEPTH, p->group, why) &&
         supports_accumulators(form, KILN_F32, why);
}

/* A weight takes as long as so many multiply-adds, in each pass of 8 rows. */
static double cost(const kiln_request *request) {
  const kiln_params *p = request->params;
  const cpu_design design = design_of(request);
  const double widening = kiln_type_is_integer(p->weight_type)  ? 2
                          : kiln_type_bits(p->weight_type) == 4 ? 4
                                                                : 10;
  const double rows = (double)kiln_min(design.rows, 8);
  return cpu_time(request, &design, 0.8 * fmax(rows, 2) / (rows + widening + 64.0 / p->group));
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
                                   .args_bytes = sizeof(cpu_args),
                                   .takes_nibbles = true,
                                   .takes_scales = true};
