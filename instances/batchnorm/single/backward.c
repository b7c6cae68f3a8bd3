/* One block for each tile of channels. Where K is one step, x and dy are read once. */
#include "batchnorm/gpu/steps.h"

KILN_KERNEL(run, batchnorm_args) {
  EACH_JOB (on, 1, UP) {
    slice held;
    load_slice(args, on, args->measures ? 0 : on->last_step, EVERY_INPUT, &held);
    const weights with = load_weights(args, on);
    const statistics stats =
        args->measures
            ? finish_statistics(args, on, block_state(args, measure(args, on, EVERY_INPUT, &held)))
            : load_statistics(args, on);
    const gradients grads = finish_gradients(
        args, on, &stats, block_sums(args, sum_gradients(args, on, stats.mean, &held)));
    if (args->frozen)
      load_slice(args, on, 0, FOR_RESULT, &held);
    write_dx(args, on, &stats, &with, &grads, &held);
  }
}
