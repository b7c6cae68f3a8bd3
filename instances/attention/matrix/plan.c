#include "attention/gpu/rules.h"

/* `scored` and `summed` add up the head sizes of a step's products of each kind. Every wave reads
 * the columns from shared memory for itself, which limits waves of few rows. */
static pass_design pass_of(const kiln_request *request, int m, int n, double scored, double summed,
                           double exponentials) {
  const attention_form *form = request->form;
  const kiln_params *p = request->params;
  const kiln_machine *machine = request->machine;
  const double scores = (double)m * n, latency_us = 1.0, groups = m / (16.0 * p->waves.m);
  /* Hopper runs these instructions at 0.6 of the rate of its own. */
  const double rate = fmin(machine->matrix_per_us, 10 * machine->instructions_per_us);
  const double products = scores * (scored + summed) * (1 + 0.35 / groups + 8.0 / n) / rate;
  const double each = exponentials * (6 + score_mod_instructions(form, p->score_mod));
  const double copies = (double)n * (p->head.k + p->head.v) * (has(form, BLOCK_TABLE) ? 1 : 0.4);
  const int resident = kiln_resident(request, p->resident);
  const double waves = (double)resident * p->waves.m * p->waves.n;
  const double step_us =
      (products + 0.5 * (scores * each + copies) / machine->instructions_per_us) *
      fmax(1, 0.7 + 2.4 / waves);
  /* Columns that several tiles share mostly come from the cache. */
  const double load_us = typical_sequence(form).queries > m ? latency_us / 2 : latency_us;
  /* One wave's MMAs wait for each other, and for shared memory. */
  const double wave_us = 2e-6 * scores * (scored + summed) / (p->waves.m * p->waves.n);
  return (pass_design){.m = m,
                       .n = n,
                       .blocks = 1,
                       .slices = 1,
                       .resident = resident,
                       .step_us = step_us,
                       .item_us = 0.1 + 3e-5 * m * summed,
                       .step_wait_us =
                           kiln_overlap(fmax(load_us / most_of(p->stages - 1, 1), 0.5), wave_us),
                       .item_wait_us = 2.5 * latency_us};
}

static gpu_design design_of(const kiln_request *request) {
  const kiln_params *p = request->params;
  const int dim = p->head.k, value_dim = p->head.v;
  gpu_design design = {.token_multiple = 1,
                       .compute = KILN_F32,
                       .most_columns = MOST_MMA_COLUMNS,
                       .apart = p->apart,
                       .shared_bytes = p->shared_bytes};
  design.pass[BY_QUERY] = pass_of(request, p->tile.m, p->tile.n, dim + p->backward * value_dim,
                                  p->backward ? dim : value_dim, 1);
  if (p->backward)
    design.pass[BY_KEY] = pass_of(request, p->key_tile.m, p->key_tile.n,
                                  dim + value_dim + p->apart * dim, dim + value_dim, 1 + p->apart);
  return design;
}

/* A long cache is read fastest by blocks whose waves all divide its keys. NVIDIA has such an
 * instance for every head size. */
static bool streams_poorly(const attention_form *form, const kiln_params *p) {
  const bool one_wave = p->waves.n == 1 && (int64_t)form->max_queries * form->group <= 16;
  return p->stages > 1 && !p->backward && (one_wave || p->resident >= 4);
}

/* The kernels take one item a block, so the grid must hold them all. */
static bool supports(const kiln_request *request, kiln_why *why) {
  const attention_form *form = request->form;
  const kiln_params *p = request->params;
  if (!takes_attention(form, p->type, p->head.k, p->head.v, p->score_mod, why))
    return false;
  KILN_REQUIRE(form->max_keys <= 2048 || !streams_poorly(form, p),
               "it would have too few waves at work to stream %d keys", form->max_keys);
  const int64_t rows =
      (kiln_max(query_slots(form), form->backward * key_slots(form)) + form->batches) * form->heads;
  if (rows < 1 << 18)
    return true;
  const gpu_design design = design_of(request);
  attention_args args = {0};
  describe(request, &design, &args);
  KILN_REQUIRE(kiln_max(args.pass[BY_QUERY].items, args.pass[BY_KEY].items) * p->block_threads <=
                   INT32_MAX,
               "its grid would pass 2^31 threads");
  return true;
}

static double cost(const kiln_request *request) {
  const kiln_params *p = request->params;
  const gpu_design design = design_of(request);
  kiln_trait(request, "head", p->head.k + p->head.v);
  kiln_trait(request, "key_waves", p->waves.n);
  kiln_trait(request, "stages", p->stages);
  kiln_trait(request, "threads", p->block_threads);
  return cost_of(request, &design);
}

static size_t workspace(const kiln_request *request) {
  const gpu_design design = design_of(request);
  return workspace_of(request, &design);
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const gpu_design design = design_of(request);
  schedule_attention(request, &design, ((const kiln_params *)request->params)->block_threads,
                     (attention_args *)out->args, out);
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *args) {
  bind_attention(binding, ((const kiln_params *)request->params)->score_mod, args);
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .workspace = workspace,
                                   .schedule = schedule,
                                   .bind = bind,
                                   .args_bytes = sizeof(attention_args)};
