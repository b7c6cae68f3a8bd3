/* A run of dx gathers from the windows over it, so threads share nothing that they write. */
#include "pool/cpu/run.h"

/* Windows at `d`, `h` and from `w` on: one of them in each of the run's channels, or several in
 * one. */
typedef struct windows {
  int64_t d, h, w, count;
  real divisor; /* of an average, but for W's factor */
} windows;

/* The first window gives to `position` along W. Each next one gives to `dx`, `step` further on. */
KILN_GLUE void add_windows(const pool_args *args, const pool_run *of, windows from,
                           int64_t position, bool along_w, real *dx) {
  const pool_tensor *tensors = args->form.tensor;
  const int inner = run_axis(args);
  const int64_t step = along_w ? args->stride[POOL_W].size : 1;
  _Alignas(KILN_CACHE_LINE) real buffer[RUN];
  const real *dy = kiln_run_as(COMPUTE, address_in(args, POOL_POOLED, of, from.d, from.h, from.w),
                               tensors[POOL_POOLED].type, tensors[POOL_POOLED].strides[inner],
                               from.count, buffer);
  if (args->form.average) {
    const real weight = 1 / (from.divisor * divisor_of(args, POOL_W, from.w));
    KILN_SIMD_FOR (i, along_w ? 0 : from.count)
      dx[i] += dy[i] * weight;
    for (int64_t i = 0; along_w && i < from.count; i++)
      dx[i * step] += dy[i] / (from.divisor * divisor_of(args, POOL_W, from.w + i));
    return;
  }
  _Alignas(KILN_CACHE_LINE) int64_t room[RUN];
  const int64_t *chosen = kiln_run_as(
      KILN_I64, address_in(args, POOL_INDICES, of, from.d, from.h, from.w),
      tensors[POOL_INDICES].type, tensors[POOL_INDICES].strides[inner], from.count, room);
  const int64_t place = place_of(args, of->at[POOL_D], of->at[POOL_H], position);
  KILN_SIMD_FOR (i, from.count)
    dx[i * step] += chosen[i] == place + (along_w ? i * step : 0) ? dy[i] : 0;
}

static inline void add_row(const pool_args *args, const pool_run *of, windows from, real *dx) {
  const pool_axis *axis = &args->form.axis[POOL_W];
  const int64_t first = of->at[POOL_W];
  if (args->channels_inner) {
    const interval over = windows_over(args, POOL_W, first, 1);
    for (from.w = over.begin, from.count = of->count; from.w < over.end; from.w++)
      if (has_tap_at(args, POOL_W, from.w, first))
        add_windows(args, of, from, first, false, dx);
    return;
  }
  for (int64_t reach = 0; reach < axis->window * axis->dilation; reach += axis->dilation) {
    const interval over = windows_from(args, POOL_W, first - reach, first + of->count - 1 - reach);
    const int64_t position = start_of(args, POOL_W, over.begin) + reach;
    from.w = over.begin;
    from.count = over.end - over.begin;
    if (from.count > 0)
      add_windows(args, of, from, position, true, dx + (position - first));
  }
}

static void gather_run(const pool_args *args, const pool_run *of) {
  _Alignas(KILN_CACHE_LINE) real dx[RUN];
  __builtin_memset(dx, 0, (size_t)of->count * sizeof *dx);
  const interval depths = windows_over(args, POOL_D, of->at[POOL_D], 1),
                 heights = windows_over(args, POOL_H, of->at[POOL_H], 1);
  for (int64_t d = depths.begin; d < depths.end; d++)
    for (int64_t h = heights.begin; h < heights.end; h++)
      if (has_tap_at(args, POOL_D, d, of->at[POOL_D]) &&
          has_tap_at(args, POOL_H, h, of->at[POOL_H]))
        add_row(
            args, of,
            (windows){d, h, .divisor = divisor_of(args, POOL_D, d) * divisor_of(args, POOL_H, h)},
            dx);
  write_values(args, POOL_IMAGE, of, dx, COMPUTE);
}

KILN_CPU_KERNEL(run, pool_args) {
  each_run(args, team, args->form.axis[POOL_W].size, gather_run);
}
