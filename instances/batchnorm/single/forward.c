/* One block for each tile of channels. Where K is one step, x is read once. */
#include "batchnorm/gpu/steps.h"

KILN_KERNEL(run, batchnorm_args) {
  EACH_JOB (on, 1, UP) {
    slice held;
    load_slice(args, on, 0, EVERY_INPUT, &held);
    const weights with = load_weights(args, on);
    const statistics stats =
        finish_statistics(args, on, block_state(args, measure(args, on, EVERY_INPUT, &held)));
    write_y(args, on, DOWN, &stats, &with, &held);
  }
}
