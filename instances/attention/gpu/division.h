/* How a planner divides one pass into work items: which heads share a tile, and whether the columns
 * are split. It takes the division with the least estimated time. */
#ifndef KILN_ATTENTION_GPU_DIVISION_H
#define KILN_ATTENTION_GPU_DIVISION_H

#include "attention/gpu/args.h"
#include "attention/planning.h"

/* What an instance's kernels do in one pass. */
typedef struct pass_design {
  int m, n, slices;
  int blocks; /* that share a tile's rows: a cluster */
  int resident;
  /* What a step and an item's two ends take of a unit; and the least that one block needs for each,
   * however idle the unit is. */
  double step_us, item_us, step_wait_us, item_wait_us;
} pass_design;

typedef struct gpu_design {
  pass_design pass[PASSES];
  int token_multiple;   /* of each head in a tile. If it passes 1, the heads must fill the tile */
  int64_t most_columns; /* that one accumulator may sum */
  kiln_type compute;    /* of the workspace */
  bool persistent, apart;
  int shared_bytes; /* dynamic */
} gpu_design;

typedef struct division {
  int heads, tokens, head_tiles, splits;
  double mean_steps, most_steps; /* of a tile, before it is split */
  double tiles;                  /* that have rows */
  bool uneven;
  double us, memory_us;
} division;

static inline double pass_bytes(const attention_form *form, int by, double seen_columns) {
  const double token = (double)(form->dim + form->value_dim) * kiln_type_size(form->tensor[K].type);
  const double keys = (by == BY_KEY ? (double)key_slots(form) : seen_columns * form->batches) *
                      form->kv_heads * token;
  return by == BY_KEY ? 2 * keys + query_bytes(form)
                      : keys + (1 + 0.5 * form->backward) * query_bytes(form);
}

/* The steps of a few tiles, evenly spaced. */
static inline void sample_steps(const attention_form *form, const sequence *typical, int by, int n,
                                division *into) {
  enum { SAMPLES = 4 };
  const int rows = by == BY_KEY ? typical->keys : typical->queries,
            columns = by == BY_KEY ? typical->queries : typical->keys;
  const band sees = by == BY_KEY ? transposed(typical->sees) : typical->sees;
  const int tiles = (int)kiln_max(1, kiln_ceil_div(rows, into->tokens)),
            count = least_of(tiles, SAMPLES);
  const int heads = by == BY_KEY ? form->group : 1;
  double sum = 0, most = 0;
  for (int i = -1; i <= count; i++) {
    const int64_t tile = i < 0        ? 0
                         : i == count ? tiles - 1
                                      : (2 * i + 1) * (int64_t)tiles / (2 * (int64_t)count);
    const int first = (int)tile * into->tokens;
    const range seen = seen_by(sees, (range){first, least_of(first + into->tokens, rows)}, columns);
    const double steps = fmax(1, (double)kiln_ceil_div(seen.end - (seen.begin & -16), n) * heads);
    sum += i >= 0 && i < count ? steps : 0;
    most = fmax(most, steps);
  }
  const bool packed = has(form, CU_SEQLENS_Q) || has(form, CU_SEQLENS_K);
  into->mean_steps = sum / count, into->most_steps = most;
  into->uneven = most > 1.2 * into->mean_steps || packed || has(form, SEQLENS_K);
  into->tiles = (double)form->batches * form->kv_heads * into->head_tiles *
                (has(form, by == BY_KEY ? CU_SEQLENS_K : CU_SEQLENS_Q) && rows > into->tokens
                     ? (double)rows / into->tokens + 0.5
                     : tiles);
}

static inline double partial_bytes(const attention_form *form, int by) {
  const double rows = by == BY_KEY ? (double)key_slots(form) * form->kv_heads
                                   : (double)query_slots(form) * form->heads;
  return rows * kiln_type_size(form->compute) *
         (by == BY_KEY     ? form->dim + form->value_dim
          : form->backward ? form->dim
                           : form->value_dim);
}

static inline double time_of(const attention_form *form, const kiln_machine *machine, int by,
                             const pass_design *design, const division *of) {
  const double merge_us = 2, items = of->tiles * of->splits * design->slices;
  const double mean = of->splits > 1 ? ceil(of->mean_steps / of->splits) : of->mean_steps,
               most = ceil(of->most_steps / of->splits);
  const double each = mean * design->step_us + design->item_us,
               per_unit = items * design->blocks / machine->units;
  /* Backward, the pass over queries fills what the one over keys leaves idle. */
  const bool filled = of->uneven || by == BY_KEY;
  const double busy = fmax((filled ? per_unit + 0.2 : ceil(per_unit)) * each,
                           most * design->step_us * (by == BY_KEY ? 0.7 : 1) + design->item_us);
  const double rounds = per_unit / design->resident;
  const double waits = fmax((filled ? rounds + 0.3 : ceil(rounds)) *
                                (mean * design->step_wait_us + design->item_wait_us),
                            most * design->step_wait_us + design->item_wait_us);
  const double merging =
      of->splits > 1 ? merge_us + 1.5 * of->splits * partial_bytes(form, by) / machine->bytes_per_us
                     : 0;
  return kiln_overlap(kiln_overlap(busy, waits), of->memory_us) + merging;
}

static inline int64_t gcd_of(int64_t a, int64_t b) {
  while (b) {
    const int64_t rest = a % b;
    a = b, b = rest;
  }
  return a;
}

/* The fewest heads in a tile that cover a group, or else the most that fit. */
static inline int covering_heads(int group, int m, int multiple) {
  if (multiple == 1)
    return (int)kiln_ceil_div(group, kiln_ceil_div(group, m));
  int heads = least_of(group, m / multiple);
  while (m / multiple % heads)
    heads++;
  return heads;
}

static inline division pack_heads(const attention_form *form, const sequence *typical,
                                  const gpu_design *design, int by) {
  const pass_design *own = &design->pass[by];
  const int group = by == BY_KEY ? 1 : most_of(form->group, 1);
  const int ways[] = {1, (int)gcd_of(group, own->m / design->token_multiple),
                      covering_heads(group, own->m, design->token_multiple)};
  division best = {0};
  for (int i = 0; i < 3; i++) {
    if (i > 0 && ways[i] == ways[i - 1])
      continue;
    division tried = {.heads = ways[i],
                      .tokens = own->m / ways[i],
                      .head_tiles = (int)kiln_ceil_div(group, ways[i]),
                      .splits = 1};
    sample_steps(form, typical, by, own->n, &tried);
    tried.us = tried.tiles * (tried.mean_steps * own->step_us + own->item_us);
    best = i == 0 || tried.us < 0.98 * best.us ? tried : best;
  }
  return best;
}

/* Unless it `may_split`, it splits only a sum that is too long for one accumulator. */
static inline division divide(const attention_form *form, const kiln_machine *machine,
                              const gpu_design *design, int by, bool may_split) {
  enum { MOST_SPLITS = 128, MOST_ROUNDS = 6 };
  const pass_design *own = &design->pass[by];
  const sequence typical = typical_sequence(form);
  const range seen = seen_by(typical.sees, (range){0, typical.queries}, typical.keys);
  const int64_t longest = by == BY_KEY ? (int64_t)form->max_queries * form->group : form->max_keys;
  division best = pack_heads(form, &typical, design, by);
  best.memory_us = pass_bytes(form, by, seen.end - seen.begin) / (0.92 * machine->bytes_per_us);
  best.splits = (int)kiln_max(1, kiln_ceil_div(longest, design->most_columns));
  best.us = time_of(form, machine, by, own, &best);
  const double to_fill = (double)machine->units / fmax(1, best.tiles * own->slices * own->blocks);
  division tried = best;
  for (int rounds = 1; may_split && rounds <= MOST_ROUNDS * own->resident;
       rounds += (rounds + 3) / 4) {
    const int splits = (int)fmin(fmin(to_fill * rounds, best.most_steps), MOST_SPLITS);
    if (splits <= tried.splits)
      continue;
    tried.splits = splits;
    tried.us = time_of(form, machine, by, own, &tried);
    best = tried.us < best.us ? tried : best;
  }
  return best;
}

#endif
