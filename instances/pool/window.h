/* The geometry of windows, and the choice of a maximum, for GPU and CPU kernels. */
#ifndef KILN_POOL_WINDOW_H
#define KILN_POOL_WINDOW_H

#include "kiln/kernel/math.h"
#include "pool/args.h"

/* In a general instance, an i64 travels as the bits of a double. */
typedef compute_t real;
#define REAL(function) KILN_TYPED(function, real)

typedef struct interval {
  kiln_index begin, end;
} interval;

/* How many of 0, by, 2 by ... are less than `limit`. */
static inline kiln_index steps_below(kiln_index limit, kiln_extent by) {
  return kiln_divide(kiln_max(limit, 0) + (kiln_index)by.size - 1, by);
}

/* Where a window's first tap is in the image. */
static inline kiln_index start_of(const pool_args *args, int a, kiln_index window) {
  return window * (kiln_index)args->form.axis[a].stride - (kiln_index)args->form.axis[a].pad_lo;
}

/* A window's taps that are in the image, or with `padded` in its padding too. */
static inline interval taps_of(const pool_args *args, int a, kiln_index window, bool padded) {
  const pool_axis *axis = &args->form.axis[a];
  const kiln_index start = start_of(args, a, window),
                   limit = (kiln_index)(axis->size + (padded ? axis->pad_hi : 0));
  const kiln_index end =
      kiln_min((kiln_index)axis->window, steps_below(limit - start, args->dilation[a]));
  return (interval){padded ? 0 : kiln_min(end, steps_below(-start, args->dilation[a])), end};
}

/* This axis's factor of an average's divisor. A window with no taps has a sum of 0, and counts 1.
 */
static inline real divisor_of(const pool_args *args, int a, kiln_index window) {
  const interval taps = taps_of(args, a, window, args->form.count_pad);
  return (real)kiln_max(taps.end - taps.begin, 1);
}

/* The windows whose first tap is from `least` to `most`. */
static inline interval windows_from(const pool_args *args, int a, kiln_index least,
                                    kiln_index most) {
  const kiln_index pad = (kiln_index)args->form.axis[a].pad_lo;
  return (interval){steps_below(least + pad, args->stride[a]),
                    kiln_min((kiln_index)args->form.axis[a].windows,
                             steps_below(most + pad + 1, args->stride[a]))};
}

/* The windows that span any of `count` positions. With a dilation, some may step over them. */
static inline interval windows_over(const pool_args *args, int a, kiln_index first, int count) {
  const pool_axis *axis = &args->form.axis[a];
  return windows_from(args, a, first - (kiln_index)((axis->window - 1) * axis->dilation),
                      first + count - 1);
}

static inline bool has_tap_at(const pool_args *args, int a, kiln_index window,
                              kiln_index position) {
  kiln_index past = position - start_of(args, a, window);
  return past >= 0 &&
         kiln_divmod(&past, args->dilation[a]) < (kiln_index)args->form.axis[a].window && past == 0;
}

/* What `indices` holds for a position. */
static inline kiln_index place_of(const pool_args *args, kiln_index d, kiln_index h, kiln_index w) {
  return (d * (kiln_index)args->form.axis[POOL_H].size + h) *
             (kiln_index)args->form.axis[POOL_W].size +
         w;
}

static inline bool on_integers(const pool_args *args) {
  return GENERAL && args->form.compute == KILN_I64;
}

static inline real least_value(bool integers) {
  return integers ? (real)kiln_as_f64((uint64_t)INT64_MIN) : -(real)__builtin_inf();
}

/* As in PyTorch, the first of equal values wins, and the last NaN. */
static inline bool beats(bool integers, real value, real best) {
  if (integers)
    return (int64_t)kiln_bits_f64(value) > (int64_t)kiln_bits_f64(best);
  return (value > best) | __builtin_isnan(value);
}

#endif
