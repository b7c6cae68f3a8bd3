/* BatchNorm's formulas, for each output of the three ops and their steps. */
#include <string.h>

#include "batchnorm/check/channels.h"

static void *prepare(const kiln_case *on) {
  batchnorm *of = batchnorm_of(on);
  if (of->state >= 0)
    merge_channels(of);
  else if (of->mean >= 0)
    read_channels(of);
  else
    measure_channels(of);
  if (of->dy >= 0 && of->dscale < 0)
    sum_channels(of);
  for (int64_t c = 0; of->dscale >= 0 && c < of->channels; c++) {
    of->at[c].count = channel_value(of, of->count, c);
    of->at[c].dscale = kiln_known(channel_value(of, of->dscale, c));
    of->at[c].dbias = kiln_known(channel_value(of, of->dbias, c));
  }
  return of;
}

static kiln_range y_at(const batchnorm *of, const int64_t *coord) {
  const kiln_type compute = of->on->info->compute;
  const int64_t c = channel_number(of, coord);
  const kiln_bounded scaled = kiln_rounded(
      kiln_times(kiln_known(channel_value(of, of->scale, c)), normalised(of, &of->at[c], coord)), 4,
      compute);
  const kiln_bounded y = kiln_plus(scaled, kiln_known(channel_value(of, of->bias, c)));
  return fuse(of, kiln_range_of(scaled.error == 0 ? y : kiln_rounded(y, 2, compute)), coord);
}

/* Its three terms may cancel, so each has its own roundings. */
static kiln_range dx_at(const batchnorm *of, const int64_t *coord) {
  const kiln_type compute = of->on->info->compute;
  const int64_t c = channel_number(of, coord);
  const channel *by = &of->at[c];
  if (!of->frozen && isinf(by->dscale.error))
    return kiln_range_of(by->dscale);
  const kiln_bounded gain = kiln_times(kiln_known(channel_value(of, of->scale, c)), by->inv_std),
                     per_count = kiln_known(1 / fmax(by->count, 1));
  kiln_bounded sum = kiln_rounded(
      kiln_estimate_of(fuse(of, kiln_exactly(element_value(of, of->dy, coord)), coord)), 6,
      compute);
  if (!of->frozen) {
    sum = kiln_minus(sum, kiln_rounded(kiln_times(by->dbias, per_count), 12, compute));
    sum = kiln_minus(
        sum, kiln_rounded(kiln_times(normalised(of, by, coord), kiln_times(by->dscale, per_count)),
                          12, compute));
  }
  return kiln_range_of(kiln_rounded(kiln_times(gain, sum), 1, compute));
}

static kiln_bounded running(const batchnorm *of, int input, int64_t c, kiln_bounded batch) {
  const kiln_type compute = of->on->info->compute;
  const double momentum = of->on->info->scalars[1];
  const kiln_bounded old = kiln_known(channel_value(of, input, c));
  return of->at[c].count == 0
             ? old
             : kiln_plus(kiln_rounded(kiln_times(kiln_known(1 - momentum), old), 4, compute),
                         kiln_rounded(kiln_times(kiln_known(momentum), batch), 8, compute));
}

static kiln_bounded per_channel(const batchnorm *of, const kiln_operand *output,
                                const int64_t *coord) {
  const bool state = strcmp(output->name, "state") == 0;
  const int64_t c = channel_number_in(output, state, coord);
  const channel *at = &of->at[c];
  if (state)
    return coord[0] == 0 ? at->mean : coord[0] == 1 ? at->m2 : kiln_known(at->count);
  if (strcmp(output->name, "running_mean") == 0)
    return running(of, of->running_mean, c, at->mean);
  if (strcmp(output->name, "running_var") == 0)
    return running(of, of->running_var, c,
                   kiln_times(at->m2, kiln_known(1 / fmax(at->count - !of->biased, 1))));
  if (strcmp(output->name, "count") == 0)
    return kiln_known(at->count);
  if (strcmp(output->name, "mean") == 0)
    return at->mean;
  if (strcmp(output->name, "inv_std") == 0)
    return at->inv_std;
  return strcmp(output->name, "dscale") == 0 ? at->dscale : at->dbias;
}

static kiln_range expect(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord) {
  const kiln_operand *tensor = on->info->outputs[output];
  kiln_range range = strcmp(tensor->name, "y") == 0 ? y_at(prepared, coord)
                     : strcmp(tensor->name, "dx") == 0
                         ? dx_at(prepared, coord)
                         : kiln_range_of(per_channel(prepared, tensor, coord));
  const batchnorm *of = prepared;
  const bool per_element = strcmp(tensor->name, "y") == 0 || strcmp(tensor->name, "dx") == 0;
  const int64_t c = per_element
                        ? channel_number(of, coord)
                        : channel_number_in(tensor, strcmp(tensor->name, "state") == 0, coord);
  range.nan |= of->at[c].past_range;
  return kiln_through(on->info->compute, range);
}

const kiln_reference batchnorm_reference = {
    .prepare = prepare, .expect = expect, .complete = complete_batchnorm, .reduces = true};
