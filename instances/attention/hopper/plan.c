#include "attention/gpu/rules.h"
#include "attention/hopper/args.h"

/* The rows of a box of a paged cache. A box lies within one page, and is whole swizzles. */
static int page_box(const attention_form *form, const kiln_params *p) {
  const int common = form->key_tokens | p->tile.n / p->cluster;
  return common & -common;
}

/* Heads and batches share an axis of the map, whose stride divides both of theirs. */
static int64_t matrix_stride(const attention_form *form, int role) {
  const int64_t *strides = form->tensor[role].strides;
  return kiln_max(gcd_of(strides[HEAD], strides[BATCH]), 8);
}

static int64_t matrices_of(const attention_form *form, int role) {
  const int64_t *strides = form->tensor[role].strides;
  const bool of_keys = role == K || role == V;
  const int batches = of_keys && has(form, BLOCK_TABLE) ? form->pages : form->batches;
  const int64_t last = (batches - 1) * strides[BATCH] +
                       ((of_keys ? form->kv_heads : form->heads) - 1) * strides[HEAD];
  return last / matrix_stride(form, role) + 1;
}

static bool supports(const kiln_request *request, kiln_why *why) {
  static const int mapped[] = {Q, K, V, DO};
  const attention_form *form = request->form;
  const kiln_params *p = request->params;
  if (!takes_attention(form, p->type, p->head.k, p->head.v, p->score_mod, why))
    return false;
  KILN_REQUIRE(!has(form, BLOCK_TABLE) || page_box(form, p) >= 8,
               "the page size %d is no multiple of 8", form->key_tokens);
  for (int i = 0; i < 3 + form->backward; i++)
    KILN_REQUIRE(matrix_stride(form, mapped[i]) < (int64_t)1 << 39 &&
                     matrices_of(form, mapped[i]) <= INT32_MAX,
                 "the heads and batches of %s lie too far apart for TMA", role_name(mapped[i]));
  return true;
}

/* Rows that are not whole sectors of 32 bytes take the L2 cache much longer. */
static int split_sectors(const attention_form *form) {
  return (form->dim % 16 != 0) + (form->value_dim % 16 != 0);
}

/* `scored` and `summed` add up the head sizes of a step's products of each kind. A product from
 * shared memory alone reads more than that delivers unless it is wide. */
static pass_design pass_of(const kiln_request *request, int n, double scored, double summed,
                           double exponentials) {
  const attention_form *form = request->form;
  const kiln_params *p = request->params;
  const kiln_machine *machine = request->machine;
  const double scores = (double)p->tile.m * n,
               usable = 0.72 + 0.04 * p->registers - 0.04 * (p->cluster - 1);
  const double products =
      scores * (scored * fmax(1, 0.55 + 36.0 / n) + summed) / machine->matrix_per_us;
  const double each = exponentials * (7.5 + score_mod_instructions(form, p->score_mod));
  const double softmax = (scores * each + 250.0 * p->tile.m) / machine->instructions_per_us;
  const double boxes = has(form, BLOCK_TABLE) ? (double)n / page_box(form, p) : 1;
  const double loads = 0.02 * boxes * (double)kiln_ceil_div(form->dim + form->value_dim, PANEL) +
                       (1 + form->dim / 64.0) * 0.003 * n * split_sectors(form) / p->cluster;
  return (pass_design){.m = p->tile.m * p->cluster,
                       .blocks = p->cluster,
                       .n = n,
                       .slices = 1,
                       .resident = 1,
                       .step_us = kiln_overlap(kiln_overlap(products, softmax), loads) / usable,
                       .item_us = exponentials * (0.4 + 4e-5 * p->tile.m * summed / exponentials),
                       .item_wait_us = 0.3};
}

static gpu_design design_of(const kiln_request *request) {
  const kiln_params *p = request->params;
  const int dim = p->head.k, value_dim = p->head.v;
  gpu_design design = {.token_multiple = 8,
                       .compute = KILN_F32,
                       .most_columns = MOST_MMA_COLUMNS,
                       .persistent = true,
                       .apart = p->apart,
                       .shared_bytes = p->shared_bytes};
  design.pass[BY_QUERY] = p->backward ? pass_of(request, p->tile.n, dim + value_dim, dim, 1)
                                      : pass_of(request, p->tile.n, dim, value_dim, 1);
  if (p->backward)
    design.pass[BY_KEY] = pass_of(request, p->key_tile.n, dim + value_dim + p->apart * dim,
                                  dim + value_dim, 1 + p->apart);
  return design;
}

static double cost(const kiln_request *request) {
  const gpu_design design = design_of(request);
  const kiln_params *p = request->params;
  kiln_trait(request, "head", p->head.k + p->head.v);
  kiln_trait(request, "split_sectors", split_sectors(request->form));
  kiln_trait(request, "cluster", p->cluster);
  kiln_trait(request, "registers", p->registers);
  kiln_trait(request, "score_mod", p->score_mod);
  return cost_of(request, &design);
}

static size_t workspace(const kiln_request *request) {
  const gpu_design design = design_of(request);
  return workspace_of(request, &design);
}

/* See hopper/args.h. Its data is bound later. */
static void describe_map(const attention_form *form, int role, int box_rows, kiln_tiling *tiling,
                         map_steps *steps) {
  const int64_t *strides = form->tensor[role].strides, unit = matrix_stride(form, role);
  const uint64_t row_bytes = 2 * (uint64_t)strides[TOKEN];
  const int tokens = role == K || role == V ? form->key_tokens : form->query_tokens;
  *tiling = (kiln_tiling){.shape = {[MAP_DIM] = (uint64_t)dim_of(form, role),
                                    [MAP_ROW] = MAP_ROWS,
                                    [MAP_END] = (uint64_t)tokens + 1,
                                    [MAP_WRAP] = MAP_ROWS + 1,
                                    [MAP_MATRIX] = (uint64_t)matrices_of(form, role)},
                          .stride_bytes = {row_bytes, row_bytes,
                                           (UINT64_C(1) << (64 - MAP_ROWS_BITS)) - row_bytes,
                                           2 * (uint64_t)unit},
                          .box = {PANEL, (uint32_t)box_rows},
                          .element_bytes = 2,
                          .rank = MAP_RANK};
  *steps = (map_steps){(int)(strides[HEAD] / unit), (int)(strides[BATCH] / unit), box_rows};
}

static int maps_of(const attention_form *form) {
  return form->backward ? MAPS : 3;
}

static int role_of_map(int map) {
  return (map / 2 % 2 ? row_role : column_role)(map / 4, map % 2);
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const attention_form *form = request->form;
  const kiln_params *p = request->params;
  const gpu_design design = design_of(request);
  hopper_args *args = (hopper_args *)out->args;
  schedule_attention(request, &design, p->block_threads, &args->attention, out);
  attention_pass *passes = args->attention.pass;
  if (has(form, BLOCK_TABLE))
    passes[BY_QUERY].align = page_box(form, p);
  out->tensor_maps = maps_of(form);
  for (int map = 0; map < out->tensor_maps; map++) {
    const int by = map / 4, rows = (int)kiln_min(passes[by].tokens.size, p->tile.m);
    const int columns = has(form, BLOCK_TABLE) ? page_box(form, p) : design.pass[by].n / p->cluster;
    describe_map(form, role_of_map(map), map / 2 % 2 ? rows : columns, &args->maps[map].tiling,
                 &args->steps[map]);
  }
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *untyped) {
  hopper_args *args = untyped;
  const attention_form *form = &args->attention.form;
  bind_attention(binding, ((const kiln_params *)request->params)->score_mod, &args->attention);
  for (int map = 0; map < maps_of(form); map++)
    args->maps[map].tiling.data = form->tensor[role_of_map(map)].data;
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .workspace = workspace,
                                   .schedule = schedule,
                                   .bind = bind,
                                   .args_bytes = sizeof(hopper_args)};
