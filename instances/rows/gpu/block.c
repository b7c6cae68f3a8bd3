/* One launch, in which a block or a cluster has whole rows. */
#include "rows/gpu/sweep.h"

KILN_KERNEL(run, rows_args) {
  sweep(args, WHOLE);
}
