/* A BatchNorm problem channel by channel: its statistics and its sums, with their tolerances. */
#ifndef KILN_BATCHNORM_CHECK_CHANNELS_H
#define KILN_BATCHNORM_CHECK_CHANNELS_H

#include "kiln/check/estimate.h"

typedef struct channel {
  double count;
  bool past_range; /* of a kernel's M2. What follows from it is then right, or else NaN */
  kiln_bounded mean, m2, inv_std;
  kiln_bounded dscale, dbias;
} channel;

typedef struct batchnorm {
  const kiln_case *on;
  /* Inputs, or -1. `operand` is the first of the function's. */
  int x, dy, scale, bias, mean, var, inv_std, running_mean, running_var, state, dscale, dbias,
      count, operand;
  int operands;
  bool fused, frozen, biased;
  unsigned reduced;
  int64_t channels; /* numbered by their coordinate, the last kept axis fastest */
  double n;
  channel at[];
} batchnorm;

/* Release it with free(). Its channels are still to be filled in. */
batchnorm *batchnorm_of(const kiln_case *on);

/* Of a coordinate of x. */
int64_t channel_number(const batchnorm *of, const int64_t *coord);
/* Of the coordinate of a per-channel tensor whose first `skipped` axes are no channel's. */
int64_t channel_number_in(const kiln_operand *tensor, int skipped, const int64_t *coord);
int64_t channel_offset(const kiln_operand *tensor, int skipped, int64_t number);
double channel_value(const batchnorm *of, int input, int64_t number);
/* An input's value at a coordinate of x, to which it broadcasts. */
double element_value(const batchnorm *of, int input, const int64_t *coord);
/* The fused function, with its further inputs taken at a coordinate of x. */
kiln_range fuse(const batchnorm *of, kiln_range value, const int64_t *coord);
kiln_bounded normalised(const batchnorm *of, const channel *by, const int64_t *coord);

/* Each sets count, mean, m2 and inv_std: from x, from given states, or from given statistics. */
void measure_channels(batchnorm *of);
void merge_channels(batchnorm *of);
void read_channels(batchnorm *of);
/* Sets dscale and dbias, from dy and the statistics. */
void sum_channels(batchnorm *of);

void complete_batchnorm(const kiln_case *on);

#endif
