/* The online softmax of a wave's 16 rows, in the registers of its matrix cores. */
#ifndef KILN_ATTENTION_GPU_SOFTMAX_H
#define KILN_ATTENTION_GPU_SOFTMAX_H

#include "attention/gpu/results.h"
#include "kiln/kernel/reduce.h"

/* A row's largest score so far, and this lane's part of its sum, relative to that. */
typedef struct online_softmax {
  float largest[ROWS], sum[ROWS];
} online_softmax;

static inline online_softmax empty_softmax(void) {
  online_softmax empty = {};
  KILN_FOR (slot, ROWS)
    empty.largest[slot] = HIDDEN;
  return empty;
}

/* Each row is reduced in several chains, since one would leave a lone warp waiting for its own
 * results. */
enum { CHAINS = 4 };

static inline int chain_of(int i) {
  return ROWS == 1 ? i % CHAINS : (i / 4 * 2 + i % 2) % CHAINS;
}

/* Whether accumulator i is the first of its chain. */
static inline bool starts_chain(int i) {
  return i < CHAINS * ROWS;
}

/* A step's exponent is s * factor + offset. `decay` is for what the row has accumulated. */
typedef struct step_scales {
  float factor[ROWS], offset[ROWS], decay[ROWS];
} step_scales;

KILN_GLUE step_scales update_maximum(const attention_args *args, online_softmax *state,
                                     const float *s, int n) {
  float chains[ROWS][CHAINS];
  KILN_FOR (i, KILN_B2B_COUNT(n)) {
    float *chain = &chains[kiln_b2b_slot(i)][chain_of(i)];
    *chain = starts_chain(i) ? s[i] : larger(*chain, s[i]);
  }
  step_scales scales;
  KILN_FOR (slot, ROWS) {
    const float *own = chains[slot];
    const float found = larger(larger(own[0], own[1]), larger(own[2], own[3]));
    const float largest = KILN_B2B_ROW_REDUCE(larger, larger(found, state->largest[slot]));
    const float shift = shift_for(largest);
    /* The offset is rounded. Where that could overflow the weights, as under a mask of the lowest
     * finite number, the scores are too coarse to mind a power of two as their factor. */
    scales.factor[slot] =
        __builtin_fabsf(shift) > args->coarse_score ? args->coarse_factor : args->factor;
    scales.offset[slot] = -shift * scales.factor[slot];
    scales.decay[slot] = power_of_two((state->largest[slot] - shift) * args->factor);
    state->largest[slot] = largest;
  }
  return scales;
}

/* Turns logits into weights. */
KILN_GLUE void update_sum(online_softmax *state, const step_scales *scales, float *s, int n) {
  float chains[ROWS][2];
  KILN_FOR (i, KILN_B2B_COUNT(n)) {
    const int slot = kiln_b2b_slot(i);
    s[i] = power_of_two(kiln_fma_f32(s[i], scales->factor[slot], scales->offset[slot]));
    chains[slot][i % 2] = i < 2 * ROWS ? s[i] : chains[slot][i % 2] + s[i];
  }
  /* Left to itself, the compiler would sum later, and keep the weights in f32 until then. */
  KILN_FOR (slot, ROWS) {
    const float sum = state->sum[slot] * scales->decay[slot] + (chains[slot][0] + chains[slot][1]);
    state->sum[slot] = kiln_as_f32(kiln_opaque(kiln_bits_f32(sum)));
  }
}

/* After the first few steps a maximum seldom grows. */
KILN_GLUE void apply_decay(float *o, const float decay[ROWS]) {
  if (!any_in_wave(decay[0] != 1 || decay[ROWS - 1] != 1))
    return;
  KILN_FOR (i, KILN_B2B_COUNT(HEAD_V))
    o[i] *= decay[kiln_b2b_slot(i)];
}

/* To 22 bits, in one instruction. */
static inline float rough_log2(float x) {
#if defined(__NVPTX__)
  return __nvvm_lg2_approx_ftz_f(x);
#elif defined(__AMDGPU__)
  return __builtin_amdgcn_logf(x);
#else
  return kiln_log_f32(x) * KILN_LOG2_E;
#endif
}

/* A split leaves the sinks to the merge. */
KILN_GLUE void store_output(const attention_args *args, const work *w, int top,
                            const online_softmax *state, const float *o) {
  const attention_pass *pass = &args->pass[BY_QUERY];
  row own[ROWS];
  row_total totals[ROWS];
  float weights[ROWS];
  KILN_FOR (slot, ROWS) {
    own[slot] = row_in(args, BY_QUERY, w, top, slot);
    totals[slot] = (row_total){state->largest[slot] * args->logit_scale,
                               KILN_B2B_ROW_REDUCE(KILN_SUM, state->sum[slot]), 1};
  }
  if (__builtin_expect(has(&args->form, SINKS) && pass->splits.size == 1, 0))
    KILN_FOR (slot, ROWS)
      totals[slot] =
          with_sink(totals[slot], sink_of(&args->form, least_of(own[slot].head, w->end_head - 1)));
  KILN_FOR (slot, ROWS) {
    const row_total all = totals[slot];
    weights[slot] = all.sum == 0 ? 0 : all.kept * kiln_reciprocal_normal(all.sum);
    const float lse = all.largest + rough_log2(all.sum) * KILN_LN2;
    store_if(own[slot].has_result && kiln_b2b_lane_column() == 0,
             (float *)pass->result[1].data + result_offset(args, BY_QUERY, 1, w, own[slot]), 4,
             (kiln_vector){kiln_bits_f32(lse)});
  }
  store_rows(args, BY_QUERY, 0, w, own, args->form.value_dim, o, HEAD_V, weights);
}

#endif
