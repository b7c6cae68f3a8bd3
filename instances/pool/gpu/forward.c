/* A thread takes one window of a vector of channels. It loads TAPS x TAPS taps before it waits for
 * any, and the cache serves those that neighbouring windows share. */
#include "pool/gpu/job.h"

typedef struct pooled {
  real value[VECTOR];
  kiln_index place[VECTOR];
  bool started;
} pooled;

static inline void add_tap(const pool_args *args, const loaded *tap, kiln_index place, pooled *to) {
  KILN_FOR (e, VECTOR) {
    const real value = value_in(args, POOL_IMAGE, tap, e);
    if (is_average(args)) {
      to->value[e] += value;
    } else if (!GENERAL && !INDICES) {
      to->value[e] = REAL(kiln_max)(to->value[e], value);
    } else {
      const bool wins = beats(on_integers(args), value, to->value[e]) | !to->started;
      to->value[e] = wins ? value : to->value[e];
      to->place[e] = wins ? place : to->place[e];
    }
  }
  to->started = true;
}

/* The taps from `h` and `w` on, in positions of the image. */
KILN_GLUE void add_taps(const pool_args *args, const job *on, kiln_index d, interval h, interval w,
                        pooled *to) {
  const kiln_index down = (kiln_index)args->dilation[POOL_H].size,
                   right = (kiln_index)args->dilation[POOL_W].size;
  loaded taps[TAPS][TAPS];
  KILN_FOR (i, TAPS)
    KILN_FOR (j, TAPS)
      if (h.begin + i * down < h.end && w.begin + j * right < w.end)
        taps[i][j] =
            load_vector(args, on, POOL_IMAGE,
                        offset_in(args, POOL_IMAGE, d, h.begin + i * down, w.begin + j * right));
  KILN_FOR (i, TAPS)
    KILN_FOR (j, TAPS)
      if (h.begin + i * down < h.end && w.begin + j * right < w.end)
        add_tap(args, &taps[i][j], place_of(args, d, h.begin + i * down, w.begin + j * right), to);
}

/* The positions of a window's taps that are in the image. */
static inline interval positions_of(const pool_args *args, int a, kiln_index window) {
  const pool_axis *axis = &args->form.axis[a];
  const kiln_index start = start_of(args, a, window), dilation = (kiln_index)axis->dilation;
  return (interval){start + steps_below(-start, args->dilation[a]) * dilation,
                    kiln_min((kiln_index)axis->size, start + (kiln_index)axis->window * dilation)};
}

KILN_GLUE void store_pooled(const pool_args *args, const job *on, pooled *result) {
  const kiln_index d = on->at[POOL_D], h = on->at[POOL_H], w = on->at[POOL_W];
  int64_t integers[VECTOR];
  if (is_average(args)) {
    const real divisor =
        divisor_of(args, POOL_D, d) * divisor_of(args, POOL_H, h) * divisor_of(args, POOL_W, w);
    /* A reciprocal's error is lost in a narrow result. */
    KILN_FOR (e, VECTOR)
      result->value[e] =
          sizeof(type_t) < 4 ? result->value[e] * (1 / divisor) : result->value[e] / divisor;
  }
  KILN_FOR (e, VECTOR)
    integers[e] = (int64_t)kiln_bits_f64(result->value[e]);
  if (on_integers(args))
    STORE_VECTOR(args, on, POOL_POOLED, offset_in(args, POOL_POOLED, d, h, w), integers);
  else
    STORE_VECTOR(args, on, POOL_POOLED, offset_in(args, POOL_POOLED, d, h, w), result->value);
  KILN_FOR (e, VECTOR)
    integers[e] = result->place[e];
  if (is_indexed(args))
    STORE_VECTOR(args, on, POOL_INDICES, offset_in(args, POOL_INDICES, d, h, w), integers);
}

KILN_KERNEL(run, pool_args) {
  kiln_await_launch();
  kiln_admit_launch();
  EACH_JOB (on, args) {
    const interval depths = positions_of(args, POOL_D, on.at[POOL_D]),
                   heights = positions_of(args, POOL_H, on.at[POOL_H]),
                   widths = positions_of(args, POOL_W, on.at[POOL_W]);
    /* Which of equal values is first goes by whole rows of taps, so a wide window takes one at a
     * time. */
    const bool by_rows = is_indexed(args) && args->form.axis[POOL_W].window > TAPS;
    const kiln_index down = (kiln_index)args->dilation[POOL_H].size * (by_rows ? 1 : TAPS);
    pooled result = {0};
    KILN_FOR (e, VECTOR)
      result.value[e] = is_average(args) ? 0 : least_value(on_integers(args));
    KILN_NO_UNROLL
    for (kiln_index d = depths.begin; d < depths.end;
         d += (kiln_index)args->dilation[POOL_D].size) {
      KILN_NO_UNROLL
      for (kiln_index h = heights.begin; h < heights.end; h += down) {
        KILN_NO_UNROLL
        for (kiln_index w = widths.begin; w < widths.end;
             w += TAPS * (kiln_index)args->dilation[POOL_W].size)
          add_taps(args, &on, d, (interval){h, kiln_min(heights.end, h + down)},
                   (interval){w, widths.end}, &result);
      }
    }
    store_pooled(args, &on, &result);
  }
}
