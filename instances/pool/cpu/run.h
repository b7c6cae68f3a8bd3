/* On the CPU a thread takes whole lines along W, a run at a time. A run goes along the channels at
 * one position, or along W in one channel, whichever is closer in memory. */
#ifndef KILN_POOL_CPU_RUN_H
#define KILN_POOL_CPU_RUN_H

#include "kiln/kernel/cpu_convert.h"
#include "kiln/kernel/cpu_simd.h"
#include "pool/window.h"

enum { RUN = 512 };

/* As wide as a value, so that loops with both vectorise well. */
typedef __typeof__(_Generic((real)0, float: (int32_t)0, double: (int64_t)0)) place_t;

/* Of the tensor that is written. */
typedef struct pool_run {
  int64_t at[POOL_AXES], count;
} pool_run;

static inline int run_axis(const pool_args *args) {
  return args->channels_inner ? POOL_C : POOL_W;
}

/* In the run's image and its first channel. */
static inline char *address_in(const pool_args *args, int t, const pool_run *of, int64_t d,
                               int64_t h, int64_t w) {
  const pool_tensor *tensor = &args->form.tensor[t];
  const int64_t *strides = tensor->strides;
  return args->data[t] + (of->at[POOL_N] * strides[POOL_N] + of->at[POOL_C] * strides[POOL_C] +
                          d * strides[POOL_D] + h * strides[POOL_H] + w * strides[POOL_W]) *
                             kiln_type_size(tensor->type);
}

static inline void write_values(const pool_args *args, int t, const pool_run *of,
                                const void *values, kiln_type as) {
  const pool_tensor *tensor = &args->form.tensor[t];
  kiln_write_run(address_in(args, t, of, of->at[POOL_D], of->at[POOL_H], of->at[POOL_W]),
                 tensor->type, tensor->strides[run_axis(args)], values, as, of->count);
}

/* `width` is the size along W of the tensor that is written. */
KILN_GLUE void each_run(const pool_args *args, const kiln_team *team, int64_t width,
                        void (*take)(const pool_args *, const pool_run *)) {
  const kiln_span mine = kiln_team_part(team, args->jobs);
  const int inner = run_axis(args);
  const int64_t length = args->channels_inner ? args->form.channels : width;
  for (int64_t line = mine.begin; line < mine.end; line++) {
    pool_run own = {0};
    int64_t rest = line;
    for (int a = POOL_H; a < POOL_AXES; a++) {
      own.at[a] = rest;
      rest = kiln_divmod(&own.at[a], args->grid[a]);
    }
    for (int64_t w = 0; w < (args->channels_inner ? width : 1); w++) {
      own.at[POOL_W] = w;
      for (own.at[inner] = 0; own.at[inner] < length; own.at[inner] += RUN) {
        own.count = kiln_min(RUN, length - own.at[inner]);
        take(args, &own);
      }
    }
  }
}

#endif
