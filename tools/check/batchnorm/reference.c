/* BatchNorm's formulas, for each output of the three ops and their steps. */
#include <string.h>

#include "check/batchnorm/channels.h"

static void *prepare(const trial *on) {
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
    of->at[c].dscale = known(channel_value(of, of->dscale, c));
    of->at[c].dbias = known(channel_value(of, of->dbias, c));
  }
  return of;
}

static kiln_range y_at(const batchnorm *of, const int64_t *coord) {
  const kiln_type compute = of->on->info->compute;
  const int64_t c = channel_number(of, coord);
  const estimate scaled = rounded(
      times(known(channel_value(of, of->scale, c)), normalised(of, &of->at[c], coord)), 4, compute);
  const estimate y = plus(scaled, known(channel_value(of, of->bias, c)));
  return fuse(of, range_of(scaled.error == 0 ? y : rounded(y, 2, compute)), coord);
}

/* Its three terms may cancel, so each has its own roundings. */
static kiln_range dx_at(const batchnorm *of, const int64_t *coord) {
  const kiln_type compute = of->on->info->compute;
  const int64_t c = channel_number(of, coord);
  const channel *by = &of->at[c];
  const estimate gain = times(known(channel_value(of, of->scale, c)), by->inv_std),
                 per_count = known(1 / fmax(by->count, 1));
  estimate sum =
      rounded(estimate_of(fuse(of, exactly(element_value(of, of->dy, coord)), coord)), 6, compute);
  if (!of->frozen) {
    sum = minus(sum, rounded(times(by->dbias, per_count), 12, compute));
    sum = minus(
        sum, rounded(times(normalised(of, by, coord), times(by->dscale, per_count)), 12, compute));
  }
  return range_of(rounded(times(gain, sum), 1, compute));
}

static estimate running(const batchnorm *of, int input, int64_t c, estimate batch) {
  const kiln_type compute = of->on->info->compute;
  const double momentum = of->on->info->scalars[1];
  const estimate old = known(channel_value(of, input, c));
  return of->at[c].count == 0 ? old
                              : plus(rounded(times(known(1 - momentum), old), 4, compute),
                                     rounded(times(known(momentum), batch), 8, compute));
}

static estimate per_channel(const batchnorm *of, const kiln_operand *output, const int64_t *coord) {
  const bool state = strcmp(output->name, "state") == 0;
  const int64_t c = channel_number_in(output, state, coord);
  const channel *at = &of->at[c];
  if (state)
    return coord[0] == 0 ? at->mean : coord[0] == 1 ? at->m2 : known(at->count);
  if (strcmp(output->name, "running_mean") == 0)
    return running(of, of->running_mean, c, at->mean);
  if (strcmp(output->name, "running_var") == 0)
    return running(of, of->running_var, c,
                   times(at->m2, known(1 / fmax(at->count - !of->biased, 1))));
  if (strcmp(output->name, "count") == 0)
    return known(at->count);
  if (strcmp(output->name, "mean") == 0)
    return at->mean;
  if (strcmp(output->name, "inv_std") == 0)
    return at->inv_std;
  return strcmp(output->name, "dscale") == 0 ? at->dscale : at->dbias;
}

static kiln_range expect(const trial *on, const void *prepared, int output, const int64_t *coord) {
  const kiln_operand *tensor = on->info->outputs[output];
  kiln_range range = strcmp(tensor->name, "y") == 0 ? y_at(prepared, coord)
                     : strcmp(tensor->name, "dx") == 0
                         ? dx_at(prepared, coord)
                         : range_of(per_channel(prepared, tensor, coord));
  /* A kernel may round to f32 on its way to 16 bits, or may not. */
  if (on->info->compute == KILN_F32 && range.low <= range.high)
    range = (kiln_range){fmin(range.low, (float)range.low), fmax(range.high, (float)range.high),
                         range.nan};
  return range;
}

const reference batchnorm_reference = {.op = "batchnorm_",
                                       .prepare = prepare,
                                       .expect = expect,
                                       .complete = complete_batchnorm,
                                       .reduces = true};
