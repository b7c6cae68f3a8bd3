/* Makes random BatchNorm inputs meaningful: channels that differ, and statistics that are x's. */
#include <stdlib.h>

#include "batchnorm/check/channels.h"
#include "kiln/check/elements.h"
#include "kiln/check/values.h"

/* Each channel gets its own mean, and a spread of 1/16 to 8 times the others'. */
static void vary_channels(const batchnorm *of, uint64_t seed) {
  const kiln_operand *x = of->on->info->inputs[of->x];
  const kiln_walk order = kiln_walk_of(x);
#pragma omp parallel for if (x->elements > KILN_WALK_BATCH)
  for (int64_t start = 0; start < x->elements; start += KILN_WALK_BATCH) {
    kiln_element at = kiln_element_at(&order, start);
    for (int64_t i = start; i < start + KILN_WALK_BATCH && i < x->elements;
         i++, kiln_walk_on(&order, &at)) {
      const uint64_t bits = kiln_mix(seed, (uint64_t)channel_number(of, at.coord));
      const double shift = (double)(bits >> 8 & 15) - 7, spread = (double)(1 << (bits & 7)) / 16;
      kiln_set_input(of->on, of->x, at.offset,
                     (kiln_input_value(of->on, of->x, at.offset) + shift) * spread);
    }
  }
}

/* Counts are whole, and some are zero. */
static void make_states(const batchnorm *of) {
  const kiln_operand *states = of->on->info->inputs[of->state];
  const kiln_walk order = kiln_walk_of(states);
  kiln_element at = {0};
  for (int64_t i = 0; i < states->elements; i++, kiln_walk_on(&order, &at)) {
    const double value = kiln_input_value(of->on, of->state, at.offset);
    if (at.coord[1] > 0)
      kiln_set_input(of->on, of->state, at.offset,
                     at.coord[1] == 1 ? fabs(value) : floor(fabs(value) * 4));
  }
}

static bool is_free(const kiln_case *on, int input) {
  return input >= 0 && !(on->given >> input & 1) && on->info->inputs[input]->same_as < 0;
}

static void set_channel(const batchnorm *of, int input, int64_t number, double value) {
  if (is_free(of->on, input))
    kiln_set_input(of->on, input, channel_offset(of->on->info->inputs[input], 0, number), value);
}

void complete_batchnorm(const kiln_case *on) {
  batchnorm *of = batchnorm_of(on);
  const kiln_operand *first = on->info->inputs[0];
  if (is_free(on, of->state))
    make_states(of);
  /* Elements that share an address would be varied more than once. */
  if (is_free(on, of->x) && on->kind == KILN_DATA_RANDOM && first->elements == first->span)
    vary_channels(of, on->seed);
  if (is_free(on, of->mean) || is_free(on, of->var) || is_free(on, of->inv_std))
    measure_channels(of);
  for (int64_t c = 0; c < of->channels; c++) {
    set_channel(of, of->mean, c, of->at[c].mean.value);
    set_channel(of, of->var, c, of->at[c].m2.value / fmax(of->n, 1));
    set_channel(of, of->inv_std, c, of->at[c].inv_std.value);
    set_channel(of, of->count, c, of->n);
    if (of->running_var >= 0)
      set_channel(of, of->running_var, c, fabs(channel_value(of, of->running_var, c)));
  }
  if (is_free(on, of->dscale) || is_free(on, of->dbias)) {
    read_channels(of);
    sum_channels(of);
    for (int64_t c = 0; c < of->channels; c++) {
      set_channel(of, of->dscale, c, of->at[c].dscale.value);
      set_channel(of, of->dbias, c, of->at[c].dbias.value);
    }
  }
  free(of);
}
