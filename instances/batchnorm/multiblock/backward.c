/* Where statistics are recomputed, `measure` leaves each group's partial states. `sum` merges those
 * or loads the saved ones, and leaves each group's partial sums. `finish` adds them and writes dx.
 */
#include "batchnorm/gpu/partials.h"

KILN_KERNEL(sum, batchnorm_args) {
  kiln_admit_launch();
  EACH_JOB (on, args->groups, DOWN) {
    slice held;
    load_slice(args, on, on->last_step, EVERY_INPUT, &held);
    const statistics stats = statistics_of(args, on);
    store_sums(args, on, block_sums(args, sum_gradients(args, on, stats.mean, &held)));
  }
}

KILN_KERNEL(finish, batchnorm_args) {
  EACH_JOB (on, last_groups(args), UP) {
    slice held;
    load_slice(args, on, on->group, FOR_RESULT, &held);
    const weights with = load_weights(args, on);
    const statistics stats = statistics_of(args, on);
    const gradients grads = args->sums ? finish_gradients(args, on, &stats, merge_sums(args, on))
                                       : load_gradients(args, on);
    write_dx(args, on, &stats, &with, &grads, &held);
  }
}
