/* Each tap is one loop over the run's windows. */
#include "pool/cpu/run.h"

typedef struct pooled {
  _Alignas(KILN_CACHE_LINE) real value[RUN];
  place_t place[RUN];
} pooled;

/* As `beats` would choose. Written as a choice, it would become a masked store, which is slow. */
static inline real larger(bool integers, real value, real best) {
  const place_t bits = KILN_BIT_CAST(place_t, real, value),
                old = KILN_BIT_CAST(place_t, real, best);
  const place_t ordered = KILN_BIT_CAST(place_t, real, value > best ? value : best);
  const place_t either =
      integers ? (bits > old ? bits : old) : ordered | -(place_t)__builtin_isnan(value);
  return KILN_BIT_CAST(real, place_t, either);
}

/* `place` is that of the first tap, and `step` what it grows by. */
static inline void add_taps(const pool_args *args, const real *taps, interval range, place_t place,
                            place_t step, pooled *to) {
  real *values = to->value + range.begin;
  place_t *places = to->place + range.begin;
  const int64_t count = range.end - range.begin;
  const bool integers = on_integers(args);
  if (args->form.average) {
    KILN_SIMD_FOR (i, count)
      values[i] += taps[i];
  } else if (args->form.tensor[POOL_INDICES].type == KILN_NO_TYPE) {
    KILN_SIMD_FOR (i, count)
      values[i] = larger(integers, taps[i], values[i]);
  } else {
    KILN_SIMD_FOR (i, count) {
      const bool wins = beats(integers, taps[i], values[i]) | (places[i] < 0);
      values[i] = larger(integers, taps[i], values[i]);
      /* Later taps have greater places. */
      places[i] = __builtin_elementwise_max(places[i], wins ? place + (place_t)i * step : -1);
    }
  }
}

/* One row of taps, at `d` and `h` in the image. */
static inline void add_row(const pool_args *args, const pool_run *of, int64_t d, int64_t h,
                           pooled *to) {
  const pool_axis *axis = &args->form.axis[POOL_W];
  const pool_tensor *x = &args->form.tensor[POOL_IMAGE];
  const int64_t first = of->at[POOL_W], step = args->channels_inner ? 0 : axis->stride;
  const int64_t stride = args->channels_inner ? x->strides[POOL_C] : step * x->strides[POOL_W];
  _Alignas(KILN_CACHE_LINE) real buffer[RUN];
  for (int64_t reach = 0; reach < axis->window * axis->dilation; reach += axis->dilation) {
    int64_t w = start_of(args, POOL_W, first) + reach;
    interval range = {0, w >= 0 && w < axis->size ? of->count : 0};
    if (!args->channels_inner) {
      const interval inside = windows_from(args, POOL_W, -reach, axis->size - 1 - reach);
      range =
          (interval){kiln_max(inside.begin - first, 0), kiln_min(inside.end - first, of->count)};
      w += range.begin * step;
    }
    if (range.begin < range.end)
      add_taps(args,
               kiln_run_as(on_integers(args) ? KILN_I64 : COMPUTE,
                           address_in(args, POOL_IMAGE, of, d, h, w), x->type, stride,
                           range.end - range.begin, buffer),
               range, (place_t)place_of(args, d, h, w), (place_t)step, to);
  }
}

static inline void divide(const pool_args *args, const pool_run *of, real *sums) {
  const real outer =
      divisor_of(args, POOL_D, of->at[POOL_D]) * divisor_of(args, POOL_H, of->at[POOL_H]);
  const real divisor = outer * divisor_of(args, POOL_W, of->at[POOL_W]);
  KILN_SIMD_FOR (i, args->channels_inner ? of->count : 0)
    sums[i] /= divisor;
  for (int64_t i = 0; !args->channels_inner && i < of->count; i++)
    sums[i] /= outer * divisor_of(args, POOL_W, of->at[POOL_W] + i);
}

static void take_run(const pool_args *args, const pool_run *of) {
  pooled result;
  const real start = args->form.average ? 0 : least_value(on_integers(args));
  KILN_SIMD_FOR (i, of->count)
    result.value[i] = start, result.place[i] = -1;
  const interval depths = taps_of(args, POOL_D, of->at[POOL_D], false),
                 heights = taps_of(args, POOL_H, of->at[POOL_H], false);
  for (int64_t i = depths.begin; i < depths.end; i++)
    for (int64_t j = heights.begin; j < heights.end; j++)
      add_row(args, of, start_of(args, POOL_D, of->at[POOL_D]) + i * args->dilation[POOL_D].size,
              start_of(args, POOL_H, of->at[POOL_H]) + j * args->dilation[POOL_H].size, &result);
  if (args->form.average)
    divide(args, of, result.value);
  write_values(args, POOL_POOLED, of, result.value, on_integers(args) ? KILN_I64 : COMPUTE);
  if (args->form.tensor[POOL_INDICES].type == KILN_NO_TYPE)
    return;
  int64_t places[RUN];
  KILN_SIMD_FOR (i, of->count)
    places[i] = result.place[i];
  write_values(args, POOL_INDICES, of, places, KILN_I64);
}

KILN_CPU_KERNEL(run, pool_args) {
  each_run(args, team, args->form.axis[POOL_W].windows, take_run);
}
