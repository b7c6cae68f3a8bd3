/* Makes random BatchNorm inputs meaningful: channels that differ, and statistics that are x's. */
#include <stdlib.h>

#include "check/batchnorm/channels.h"
#include "check/elements.h"
#include "check/values.h"

static void set_value(const trial *on, int input, int64_t offset, double value) {
  const buffer *memory = on->inputs[input];
  write_value(memory->tensor->type, first_element(memory, memory->before), offset, value);
}

/* Each channel gets its own mean, and a spread of 1/16 to 8 times the others'. */
static void vary_channels(const batchnorm *of, uint64_t seed) {
  const kiln_operand *x = of->on->info->inputs[of->x];
  const memory_order order = order_of(x);
#pragma omp parallel for if (x->elements > BATCH)
  for (int64_t start = 0; start < x->elements; start += BATCH) {
    element at = element_at(&order, start);
    for (int64_t i = start; i < start + BATCH && i < x->elements; i++, advance(&order, &at)) {
      const uint64_t bits = mix(seed, (uint64_t)channel_number(of, at.coord));
      const double shift = (double)(bits >> 8 & 15) - 7, spread = (double)(1 << (bits & 7)) / 16;
      set_value(of->on, of->x, at.offset, (input_value(of->on, of->x, at.offset) + shift) * spread);
    }
  }
}

/* Counts are whole, and some are zero. */
static void make_states(const batchnorm *of) {
  const kiln_operand *states = of->on->info->inputs[of->state];
  const memory_order order = order_of(states);
  element at = {0};
  for (int64_t i = 0; i < states->elements; i++, advance(&order, &at)) {
    const double value = input_value(of->on, of->state, at.offset);
    if (at.coord[1] > 0)
      set_value(of->on, of->state, at.offset,
                at.coord[1] == 1 ? fabs(value) : floor(fabs(value) * 4));
  }
}

static bool is_free(const trial *on, const trial_data *data, int input) {
  return input >= 0 && !data->files[input] && on->info->inputs[input]->same_as < 0;
}

static void set_channel(const batchnorm *of, const trial_data *data, int input, int64_t number,
                        double value) {
  if (is_free(of->on, data, input))
    set_value(of->on, input, channel_offset(of->on->info->inputs[input], 0, number), value);
}

void complete_batchnorm(trial *on, const trial_data *data) {
  batchnorm *of = batchnorm_of(on);
  const kiln_operand *first = on->info->inputs[0];
  if (is_free(on, data, of->state))
    make_states(of);
  /* Elements that share an address would be varied more than once. */
  if (is_free(on, data, of->x) && data->kind == DATA_RANDOM && first->elements == first->span)
    vary_channels(of, data->seed);
  if (is_free(on, data, of->mean) || is_free(on, data, of->var) || is_free(on, data, of->inv_std))
    measure_channels(of);
  for (int64_t c = 0; c < of->channels; c++) {
    set_channel(of, data, of->mean, c, of->at[c].mean.value);
    set_channel(of, data, of->var, c, of->at[c].m2.value / fmax(of->n, 1));
    set_channel(of, data, of->inv_std, c, of->at[c].inv_std.value);
    set_channel(of, data, of->count, c, of->n);
    if (of->running_var >= 0)
      set_channel(of, data, of->running_var, c, fabs(channel_value(of, of->running_var, c)));
  }
  if (is_free(on, data, of->dscale) || is_free(on, data, of->dbias)) {
    read_channels(of);
    sum_channels(of);
    for (int64_t c = 0; c < of->channels; c++) {
      set_channel(of, data, of->dscale, c, of->at[c].dscale.value);
      set_channel(of, data, of->dbias, c, of->at[c].dbias.value);
    }
  }
  free(of);
}
