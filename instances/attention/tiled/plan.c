#include "attention/gpu/planning.h"

static bool supports(const kiln_request *request, kiln_why *why) {
  const kiln_params *p = request->params;
  return p->general || computes_in(request->form, p->compute, why);
}

static pass_design pass_of(const kiln_request *request, int by) {
  const attention_form *form = request->form;
  const kiln_params *p = request->params;
  const int widest = by == BY_KEY     ? most_of(form->dim, form->value_dim)
                     : form->backward ? form->dim
                                      : form->value_dim;
  const double scored = form->dim + form->backward * form->value_dim,
               summed = (1 + by) * (double)kiln_min(p->slice, kiln_round_up(widest, 64));
  const double own_rows = 16.0 * p->tile.m / p->block, usable = p->compute == KILN_F64 ? 0.2 : 0.62;
  const double each = (scored + summed) * (1 + 1 / own_rows + 8.0 / p->tile.m) + 30;
  const double step_us =
      p->tile.m * p->tile.n * each / (usable * request->machine->instructions_per_us);
  return (pass_design){.m = p->tile.m,
                       .n = p->tile.n,
                       .blocks = 1,
                       .slices = (int)kiln_max(1, kiln_ceil_div(widest, p->slice)),
                       .resident = kiln_resident(request, p->resident),
                       .step_us = step_us,
                       .item_us = 0.5,
                       .step_wait_us = step_us + (scored + summed) / 64,
                       .item_wait_us = 3};
}

static gpu_design design_of(const kiln_request *request) {
  const kiln_params *p = request->params;
  return (gpu_design){.pass = {pass_of(request, BY_QUERY), pass_of(request, BY_KEY)},
                      .token_multiple = 1,
                      .compute = p->compute,
                      .most_columns = p->compute == KILN_F64 ? (int64_t)1 << 60
                                                             : (int64_t)p->tile.n * MOST_ADDS};
}

static double cost(const kiln_request *request) {
  const gpu_design design = design_of(request);
  kiln_trait(request, "slices", design.pass[BY_QUERY].slices);
  kiln_trait(request, "slice", ((const kiln_params *)request->params)->slice);
  kiln_trait(request, "threads", ((const kiln_params *)request->params)->block);
  /* In f64 a tuned instance may be the same but for its slice, and then it wins the tie. */
  const attention_form *form = request->form;
  const bool yields = ((const kiln_params *)request->params)->general && form->compute == KILN_F64;
  return cost_of(request, &design) * (yields ? 1.05 : 1);
}

static size_t workspace(const kiln_request *request) {
  const gpu_design design = design_of(request);
  return workspace_of(request, &design);
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const gpu_design design = design_of(request);
  schedule_attention(request, &design, ((const kiln_params *)request->params)->block,
                     (attention_args *)out->args, out);
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *args) {
  (void)request;
  bind_attention(binding, true, args);
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .workspace = workspace,
                                   .schedule = schedule,
                                   .bind = bind,
                                   .args_bytes = sizeof(attention_args)};
