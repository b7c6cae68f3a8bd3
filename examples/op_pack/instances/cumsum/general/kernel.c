#include "cumsum/args.h"
#include "kiln/kernel/convert.h"
#include "kiln/kernel/scan.h"

KILN_KERNEL(run, cumsum_args) {
  const cumsum_form *form = &args->form;
  for (int64_t row = kiln_block(); row < form->rows; row += kiln_blocks()) {
    const int64_t x = row_start(args, &form->x, row), y = row_start(args, &form->y, row);
    double carry = 0;
    for (int64_t tile = 0; tile < form->length; tile += KILN_THREADS) {
      const int64_t at = tile + kiln_thread();
      const bool inside = at < form->length;
      const double value = inside ? kiln_load_f64(form->x.type, args->x, x + at * form->x.step) : 0;
      const double sum = KILN_BLOCK_SCAN(KILN_SUM, value, &carry);
      if (inside)
        kiln_store_f64(form->y.type, args->y, y + at * form->y.step, sum);
    }
  }
}
