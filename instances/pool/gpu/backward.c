/* A thread takes a patch of dx, PATCH x PATCH, for a vector of channels. It gathers from each
 * window over the patch, so nothing is added in memory. It loads TAPS x TAPS windows before it
 * waits. */
#include "pool/gpu/job.h"

typedef struct patch {
  kiln_index d, h, w;
  real dx[PATCH][PATCH][VECTOR];
} patch;

typedef struct window_values {
  loaded dy, indices;
} window_values;

/* A patch is for windows with no dilation, whose taps are all that they span. */
static inline bool covers(const pool_args *args, int a, kiln_index window, kiln_index position) {
  if (PATCH == 1)
    return has_tap_at(args, a, window, position);
  return (kiln_uindex)(position - start_of(args, a, window)) <
         (kiln_uindex)args->form.axis[a].window;
}

/* `share` is the depth's factor of an average's divisor. */
KILN_GLUE void add_window(const pool_args *args, const window_values *of, kiln_index h,
                          kiln_index w, real share, patch *to) {
  const real weight = is_average(args)
                          ? 1 / (share * divisor_of(args, POOL_H, h) * divisor_of(args, POOL_W, w))
                          : 1;
  real dy[VECTOR];
  kiln_index chosen[VECTOR];
  KILN_FOR (e, VECTOR) {
    dy[e] = value_in(args, POOL_POOLED, &of->dy, e) * weight;
    const int64_t index = is_average(args)
                              ? 0
                              : kiln_decode_i64(type_of(args, POOL_INDICES),
                                                bits_in(args, POOL_INDICES, &of->indices, e));
    chosen[e] = index == (kiln_index)index ? (kiln_index)index : -1;
  }
  KILN_FOR (i, PATCH)
    KILN_FOR (j, PATCH)
      if (covers(args, POOL_H, h, to->h + i) && covers(args, POOL_W, w, to->w + j))
        KILN_FOR (e, VECTOR)
          if (is_average(args) || chosen[e] == place_of(args, to->d, to->h + i, to->w + j))
            to->dx[i][j][e] += dy[e];
}

KILN_GLUE void add_windows(const pool_args *args, const job *on, kiln_index d, interval h,
                           interval w, patch *to) {
  window_values windows[TAPS][TAPS];
  KILN_FOR (i, TAPS) {
    KILN_FOR (j, TAPS) {
      if (h.begin + i >= h.end || w.begin + j >= w.end)
        continue;
      windows[i][j].dy = load_vector(args, on, POOL_POOLED,
                                     offset_in(args, POOL_POOLED, d, h.begin + i, w.begin + j));
      if (is_indexed(args))
        windows[i][j].indices = load_vector(
            args, on, POOL_INDICES, offset_in(args, POOL_INDICES, d, h.begin + i, w.begin + j));
    }
  }
  const real share = is_average(args) ? divisor_of(args, POOL_D, d) : 1;
  KILN_FOR (i, TAPS)
    KILN_FOR (j, TAPS)
      if (h.begin + i < h.end && w.begin + j < w.end)
        add_window(args, &windows[i][j], h.begin + i, w.begin + j, share, to);
}

KILN_KERNEL(run, pool_args) {
  kiln_await_launch();
  kiln_admit_launch();
  EACH_JOB (on, args) {
    patch own = {on.at[POOL_D], on.at[POOL_H] * PATCH, on.at[POOL_W] * PATCH, {{{0}}}};
    const interval depths = windows_over(args, POOL_D, own.d, 1),
                   heights = windows_over(args, POOL_H, own.h, PATCH),
                   widths = windows_over(args, POOL_W, own.w, PATCH);
    KILN_NO_UNROLL
    for (kiln_index d = depths.begin; d < depths.end; d++) {
      KILN_NO_UNROLL
      for (kiln_index h = heights.begin;
           h < heights.end && (PATCH > 1 || covers(args, POOL_D, d, own.d)); h += TAPS) {
        KILN_NO_UNROLL
        for (kiln_index w = widths.begin; w < widths.end; w += TAPS)
          add_windows(args, &on, d, (interval){h, heights.end}, (interval){w, widths.end}, &own);
      }
    }
    KILN_FOR (i, PATCH)
      KILN_FOR (j, PATCH)
        if (own.h + i < (kiln_index)args->form.axis[POOL_H].size &&
            own.w + j < (kiln_index)args->form.axis[POOL_W].size)
          STORE_VECTOR(args, &on, POOL_IMAGE,
                       offset_in(args, POOL_IMAGE, own.d, own.h + i, own.w + j), own.dx[i][j]);
  }
}
