/* Each thread sums its own vector, and a scan over the block tells it what came before. */
#include "cumsum/args.h"
#include "kiln/kernel/scan.h"
#include "kiln/kernel/vector.h"

/* Only a row's last vector may be short. */
static inline void load(const type_t *from, int64_t left, float values[VECTOR]) {
  if (left >= VECTOR) {
    kiln_load_values(TYPE, from, values, VECTOR);
    return;
  }
  KILN_FOR (i, VECTOR)
    values[i] = i < left ? kiln_load_f32(TYPE, from, i) : 0;
}

static inline void store(type_t *to, int64_t left, const float values[VECTOR]) {
  if (left >= VECTOR) {
    kiln_store_values(TYPE, to, values, VECTOR);
    return;
  }
  KILN_FOR (i, VECTOR)
    if (i < left)
      kiln_store_f32(TYPE, to, i, values[i]);
}

KILN_KERNEL(run, cumsum_args) {
  const cumsum_form *form = &args->form;
  for (int64_t row = kiln_block(); row < form->rows; row += kiln_blocks()) {
    const type_t *x = (const type_t *)args->x + row_start(args, &form->x, row);
    type_t *y = (type_t *)args->y + row_start(args, &form->y, row);
    double before_tile = 0; /* f32 would stop growing in a very long row */
    for (int64_t tile = 0; tile < form->length; tile += BLOCK * VECTOR) {
      const int64_t at = kiln_min(tile + kiln_thread() * VECTOR, form->length);
      float values[VECTOR], of_tile = 0;
      load(x + at, form->length - at, values);
      KILN_FOR (i, VECTOR - 1)
        values[i + 1] += values[i];
      const float before =
          KILN_BLOCK_EXCLUSIVE_SCAN(KILN_SUM, values[VECTOR - 1], &of_tile) + (float)before_tile;
      KILN_FOR (i, VECTOR)
        values[i] += before;
      store(y + at, form->length - at, values);
      before_tile += of_tile;
    }
  }
}
