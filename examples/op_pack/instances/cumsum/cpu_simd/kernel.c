#include "cumsum/args.h"
#include "kiln/cpu.h"
#include "kiln/kernel/convert.h"
#include "kiln/kernel/cpu_simd.h"

enum { LANES = 8, RUN = 256 };
typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));

/* Each step adds the lanes that are 1, 2 and then 4 places before. */
static inline lanes scan(lanes sums) {
  const lanes zeros = {0};
  sums += __builtin_shufflevector(zeros, sums, 0, 8, 9, 10, 11, 12, 13, 14);
  sums += __builtin_shufflevector(zeros, sums, 0, 0, 8, 9, 10, 11, 12, 13);
  return sums + __builtin_shufflevector(zeros, sums, 0, 0, 0, 0, 8, 9, 10, 11);
}

/* Returns the sum of the run alone. */
static inline float scan_run(const type_t *x, type_t *y, int64_t count, float before) {
  union {
    float values[RUN];
    lanes vectors[RUN / LANES];
  } run;
  const int64_t vectors = kiln_ceil_div(count, LANES);
  run.vectors[vectors - 1] = (lanes){0};
  KILN_SIMD_FOR (i, count)
    run.values[i] = kiln_load_f32(TYPE, x, i);
  float total = 0;
  for (int64_t v = 0; v < vectors; v++) {
    const lanes sums = scan(run.vectors[v]);
    run.vectors[v] = sums + total;
    total += sums[LANES - 1];
  }
  KILN_SIMD_FOR (i, count)
    kiln_store_f32(TYPE, y, i, before + run.values[i]);
  return total;
}

KILN_CPU_KERNEL(run, cumsum_args) {
  const cumsum_form *form = &args->form;
  const kiln_span mine = kiln_team_part(team, form->rows);
  for (int64_t row = mine.begin; row < mine.end; row++) {
    const type_t *x = (const type_t *)args->x + row_start(args, &form->x, row);
    type_t *y = (type_t *)args->y + row_start(args, &form->y, row);
    double before = 0; /* f32 would stop growing in a very long row */
    for (int64_t at = 0; at < form->length; at += RUN)
      before += scan_run(x + at, y + at, kiln_min(RUN, form->length - at), (float)before);
  }
}
