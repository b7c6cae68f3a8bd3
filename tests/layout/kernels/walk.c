/* gather.c with a window that each thread moves along K. */
#define KILN_INSTANCE walk
#define KILN_THREADS 256
#define KILN_INDEX_BITS 32
#include "kiln/device.h"
#include "taps.h"

KILN_KERNEL(run, gather_args) {
  const kiln_view view = taps_of(args);
  KILN_NO_UNROLL
  for (int m = kiln_block() * KILN_THREADS + kiln_thread(); m < args->m;
       m += kiln_blocks() * KILN_THREADS) {
    kiln_window window = kiln_window_at(&view, KILN_TUPLE(m, 0));
    KILN_NO_UNROLL
    for (int k = 0; k < args->k; k++) {
      const kiln_place place = kiln_window_place(&view, &window);
      args->y[m * args->k + k] = place.valid ? args->x[place.offset] : 0;
      kiln_window_move(&view, &window, KILN_TUPLE(0, 1));
    }
  }
}
