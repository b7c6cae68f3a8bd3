#include "conv_fwd/direct/args.h"
#include "kiln/cpu.h"

static int64_t next_digit(int64_t *index, int64_t extent) {
  const int64_t digit = *index % extent;
  *index /= extent;
  return digit;
}

static double window_sum(const direct_args *args, const float *x, const float *w, const int64_t *at) {
  const kiln_conv_axis *axis = args->axis;
  double sum = 0;
  for (int64_t tap = 0; tap < axis[0].filter * axis[1].filter * axis[2].filter; tap++) {
    int64_t rest = tap, in_x = 0, in_w = 0;
    bool inside = true;
    for (int a = 0; a < KILN_CONV_RANK; a++) {
      const int64_t step = next_digit(&rest, axis[a].filter);
      const int64_t place = at[a] * axis[a].stride + step * axis[a].dilation - axis[a].pad;
      inside = inside && place >= 0 && place < axis[a].in;
      in_x += place * args->of_x.spatial[a];
      in_w += step * args->of_w.spatial[a];
    }
    for (int64_t c = 0; inside && c < args->window_channels; c++)
      sum += (double)x[in_x + c * args->of_x.channel] * w[in_w + c * args->of_w.tap_channel];
  }
  return sum;
}

KILN_CPU_KERNEL(run, direct_args) {
  const kiln_span mine = kiln_team_part(team, args->count);
  for (int64_t i = mine.begin; i < mine.end; i++) {
    int64_t rest = i, at[KILN_CONV_RANK], in_y = 0;
    for (int a = 0; a < KILN_CONV_RANK; a++) {
      at[a] = next_digit(&rest, args->axis[a].out);
      in_y += at[a] * args->of_y.spatial[a];
    }
    const int64_t channel = next_digit(&rest, args->channels);
    const int64_t group = next_digit(&rest, args->groups), image = rest;
    in_y += image * args->of_y.image + group * args->of_y.group + channel * args->of_y.channel;
    args->y[in_y] = (float)window_sum(args, args->x + image * args->of_x.image + group * args->of_x.group,
                                      args->w + group * args->of_w.group + channel * args->of_w.channel, at);
  }
}
