/* The planner of every GPU algorithm of attention, but for the instance's design: its cost, its
 * workspace, and its launches. */
#ifndef KILN_ATTENTION_GPU_PLANNING_H
#define KILN_ATTENTION_GPU_PLANNING_H

#include "attention/gpu/division.h"

enum { LINE = 256 }; /* each part of the workspace is a multiple of so many bytes */

static inline int passes_of(const attention_form *form) {
  return form->backward ? PASSES : 1;
}

static inline int result_role(const attention_form *form, int by, int which) {
  if (!form->backward)
    return which ? LSE : O;
  return by == BY_KEY ? (which ? DV : DK) : (which ? ROLES : DQ);
}

static inline int offsets_role(int by) {
  return by == BY_KEY ? CU_SEQLENS_K : CU_SEQLENS_Q;
}

/* Takes the next part of the workspace, and gives its start. */
static inline int64_t reserve(int64_t *used, int64_t bytes) {
  const int64_t start = *used;
  *used += kiln_round_up(bytes, LINE);
  return start;
}

static inline row_grid grid_of(const attention_form *form, int by, int64_t runs) {
  const int heads = by == BY_KEY ? form->kv_heads : form->heads;
  return (row_grid){.runs = kiln_extent_of(runs),
                    .heads = kiln_extent_of(heads),
                    .tokens = kiln_extent_of(tokens_of(form, offsets_role(by))),
                    .jobs = runs * heads * (by == BY_KEY ? key_slots(form) : query_slots(form))};
}

/* Each split's own results, as splits x tokens x heads x whole runs. */
static inline void place_partials(const attention_form *form, kiln_type compute, int by,
                                  attention_pass *pass, int64_t *used) {
  int64_t runs = 1;
  for (int which = 0; which < 2; which++) {
    const int role = result_role(form, by, which);
    if (role == ROLES)
      continue;
    const int64_t width = role == LSE ? 1 : kiln_max(RUN, kiln_round_up(dim_of(form, role), RUN));
    const row_grid all = grid_of(form, by, width);
    const int64_t token = width * all.heads.size;
    runs = kiln_max(runs, width / RUN);
    pass->result[which] = (attention_tensor){
        .strides = {has(form, offsets_role(by)) ? 0 : token * all.tokens.size, width, token, 1},
        .type = compute,
        .alignment = 16};
    pass->split_stride[which] = all.jobs;
    pass->workspace_at[which] =
        reserve(used, pass->splits.size * all.jobs * kiln_type_size(compute));
  }
  pass->merged = grid_of(form, by, runs);
  /* Few rows of many splits would leave a thread a long chain of loads. */
  pass->ways = 1;
  while (pass->ways < 16 && 4 * (int64_t)pass->ways < pass->splits.size &&
         pass->merged.jobs * pass->ways < 1 << 17)
    pass->ways *= 2;
}

/* The key heads whose tiles are taken together. Equal tiles go one head after another. Unequal ones
 * go longest first among as many heads as the cache has room for. With one tile each, as in a
 * decode step, neighbours in memory run side by side. */
static inline int64_t section_of(const attention_form *form, const kiln_machine *machine, int by,
                                 const division *of, const attention_pass *pass) {
  const sequence typical = typical_sequence(form);
  const double columns = by == BY_KEY ? (double)typical.queries * form->group : typical.keys;
  const double bytes =
      fmax(1, columns * (form->dim + form->value_dim) * kiln_type_size(form->tensor[K].type));
  const int64_t streams = kiln_max(pass->streams, 1);
  const int64_t most = pass->tiles.size == 1 && of->head_tiles == 1 ? streams
                       : of->uneven ? (int64_t)fmax(1, 0.4 * (double)machine->cache_bytes / bytes)
                                    : 1;
  return kiln_ceil_div(streams, kiln_ceil_div(streams, most));
}

static inline void describe_pass(const attention_form *form, const kiln_machine *machine,
                                 const gpu_design *design, int by, const division *of,
                                 attention_pass *pass) {
  const bool packed = has(form, offsets_role(by));
  const int tokens = tokens_of(form, offsets_role(by));
  const int64_t tiles =
      packed ? tokens / of->tokens + form->batches : kiln_ceil_div(tokens, of->tokens);
  *pass = (attention_pass){.slices = kiln_extent_of(design->pass[by].slices),
                           .head_tiles = kiln_extent_of(of->head_tiles),
                           .splits = kiln_extent_of(of->splits),
                           .tiles = kiln_extent_of(tiles),
                           .kv_heads = kiln_extent_of(form->kv_heads),
                           .streams = form->kv_heads * (packed ? form->batches > 0 : form->batches),
                           .tokens = kiln_extent_of(of->tokens),
                           .heads = of->heads,
                           .align = 16};
  pass->section = kiln_extent_of(section_of(form, machine, by, of, pass));
  pass->items = kiln_round_up(pass->streams, pass->section.size) * tiles * of->splits *
                of->head_tiles * design->pass[by].slices * (by == BY_KEY || form->group > 0);
  for (int which = 0; which < 2; which++)
    if (result_role(form, by, which) != ROLES)
      pass->result[which] = form->tensor[result_role(form, by, which)];
}

/* Fills in all but the pointers and the scalars, and gives the bytes of the workspace. Its first
 * line has the counters. A `frugal` plan does without whatever only saves time. */
static inline int64_t describe_as(const kiln_request *request, const gpu_design *design,
                                  bool frugal, attention_args *args) {
  const attention_form *form = request->form;
  int64_t used = LINE;
  bool counts = form->backward;
  args->form = *form;
  for (int by = 0; by < passes_of(form); by++) {
    attention_pass *pass = &args->pass[by];
    const division of = divide(form, request->machine, design, by, !frugal);
    describe_pass(form, request->machine, design, by, &of, pass);
    pass->dynamic = design->persistent &&
                    pass->items * design->pass[by].blocks > request->machine->units &&
                    (form->backward || (of.uneven && !frugal));
    counts |= pass->dynamic;
    if (of.splits > 1)
      place_partials(form, design->compute, by, pass, &used);
  }
  if (form->backward) {
    args->queries = grid_of(form, BY_QUERY, 1);
    args->stats = (attention_tensor){
        .strides = {has(form, CU_SEQLENS_Q) ? 0 : 2 * (int64_t)form->query_tokens,
                    2 * query_slots(form), 2, 1},
        .type = design->compute};
    args->stats_at = reserve(&used, 2 * args->queries.jobs * kiln_type_size(design->compute));
  }
  return used > LINE || counts ? used : 0;
}

static inline int64_t describe(const kiln_request *request, const gpu_design *design,
                               attention_args *args) {
  const int64_t bytes = describe_as(request, design, false, args);
  const bool fits =
      !request->options->limit_workspace || (size_t)bytes <= request->options->max_workspace;
  return fits ? bytes : describe_as(request, design, true, args);
}

static inline size_t workspace_of(const kiln_request *request, const gpu_design *design) {
  attention_args args;
  return (size_t)describe(request, design, &args);
}

static inline double cost_of(const kiln_request *request, const gpu_design *design) {
  static const char *const names[PASSES][6] = {
      {"m", "n", "steps", "tiles_per_unit", "splits", "memory_share"},
      {"key_m", "key_n", "key_steps", "key_tiles_per_unit", "key_splits", "key_memory_share"}};
  const attention_form *form = request->form;
  const kiln_machine *machine = request->machine;
  const double launch_us = 2;
  double time =
      launch_us + (form->backward ? 2 * launch_us + query_bytes(form) / machine->bytes_per_us : 0);
  for (int by = 0; by < passes_of(form); by++) {
    const division of = divide(form, machine, design, by, true);
    const double traits[] = {design->pass[by].m, design->pass[by].n,
                             of.mean_steps,      8 * of.tiles / machine->units,
                             of.splits,          16 * of.memory_us / of.us};
    for (int i = 0; i < 6; i++)
      kiln_trait(request, names[by][i], traits[i]);
    if (by == BY_QUERY)
      kiln_trait(request, "uneven", of.uneven);
    time += of.us;
  }
  kiln_trait(request, "rows", (double)typical_sequence(form).queries * form->group);
  kiln_trait(request, "dim", form->dim);
  kiln_trait(request, "mask", has(form, MASK));
  kiln_trait(request, "page_size", has(form, BLOCK_TABLE) ? form->key_tokens : 0);
  kiln_trait(request, "resident", design->pass[BY_QUERY].resident);
  return time;
}

static inline void add_launch(kiln_schedule *out, int kernel, int64_t blocks, int shared_bytes) {
  /* Even with nothing to do a launch stays, since the next one relies on its wait. */
  out->launches[out->launch_count] = (kiln_launch){.kernel = kernel,
                                                   .blocks = kiln_max(blocks, 1),
                                                   .shared_bytes = shared_bytes,
                                                   .overlaps = out->launch_count > 0,
                                                   .awaits_all = out->launch_count == 0};
  out->launch_count++;
}

static inline void add_pass(const kiln_request *request, const gpu_design *design,
                            const attention_pass *pass, int kernel, kiln_schedule *out) {
  const int cluster = design->pass[BY_QUERY].blocks;
  const int64_t most =
      design->persistent ? kiln_max(request->machine->units / cluster, 1) : pass->items;
  add_launch(out, kernel, kiln_min(pass->items, most) * cluster, design->shared_bytes);
  out->launches[out->launch_count - 1].cluster = cluster > 1 ? cluster : 0;
}

static inline void schedule_attention(const kiln_request *request, const gpu_design *design,
                                      int threads, attention_args *args, kiln_schedule *out) {
  const attention_form *form = request->form;
  const attention_pass *by_query = &args->pass[BY_QUERY], *by_key = &args->pass[BY_KEY];
  describe(request, design, args);
  for (int role = 0; role < ROLES; role++)
    if (has(form, role) &&
        (role <= V || role == MASK || (role >= O && role != LSE && role != DSINKS)))
      (is_output(form, role) ? out->output_alignment
                             : out->input_alignment)[form->tensor[role].place] =
          form->tensor[role].alignment;
  if (!form->backward) {
    if (by_query->dynamic)
      add_launch(out, RESET_KERNEL, 1, 0);
    add_pass(request, design, by_query, FORWARD_KERNEL, out);
    if (by_query->splits.size > 1)
      add_launch(out, MERGE_KERNEL, kiln_ceil_div(by_query->merged.jobs * by_query->ways, threads),
                 0);
    return;
  }
  add_launch(out, PREPARE_KERNEL, kiln_ceil_div(args->queries.jobs * ROW_LANES, threads), 0);
  add_pass(request, design, by_key, DKV_KERNEL, out);
  if (design->apart)
    add_pass(request, design, by_key, DV_KERNEL, out);
  add_pass(request, design, by_query, DQ_KERNEL, out);
  const int64_t finishing =
      kiln_max(kiln_ceil_div(kiln_max(by_query->merged.jobs, by_key->merged.jobs), threads),
               has(form, DSINKS) ? form->heads : 0);
  if (finishing > 0)
    add_launch(out, FINISH_KERNEL, finishing, 0);
}

static inline void bind_attention(const kiln_binding *binding, bool score_mod,
                                  attention_args *args) {
  attention_form *form = &args->form;
  char *workspace = binding->workspace;
  bind_tensors(binding, form);
  args->counters = binding->workspace;
  args->stats.data = form->backward ? workspace + args->stats_at : NULL;
  for (int by = 0; by < passes_of(form); by++) {
    attention_pass *pass = &args->pass[by];
    for (int which = 0; which < 2; which++)
      if (result_role(form, by, which) != ROLES)
        pass->result[which].data = pass->splits.size > 1
                                       ? workspace + pass->workspace_at[which]
                                       : form->tensor[result_role(form, by, which)].data;
  }
  const double scale = args->scale = binding->scalars[0];
  const bool folds = !score_mod && scale > 1e-20 && scale < 1e20;
  args->result_scale = (float)scale;
  args->prescale = folds ? 1 : (float)scale;
  args->logit_scale = folds ? (float)scale : 1;
  args->factor = (float)((folds ? scale : 1) * M_LOG2E);
  args->coarse_score = 0x1p24F / args->factor;
  args->coarse_factor = ldexpf(1, ilogbf(args->factor));
  args->softcap = (float)form->softcap;
  args->to_softcap = form->softcap > 0 ? (float)(scale / form->softcap) : 0;
}

#endif
