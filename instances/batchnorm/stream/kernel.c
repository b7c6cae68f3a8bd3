/* One pass, from a given mean and variance. */
#include "batchnorm/gpu/steps.h"

KILN_KERNEL(run, batchnorm_args) {
  EACH_JOB (on, args->groups, UP) {
    slice held;
    load_slice(args, on, on->group, FOR_RESULT, &held);
    const weights with = load_weights(args, on);
    statistics stats = {.mean = load_channels(args, on, KILN_BN_MEAN),
                        .inv_std = load_channels(args, on, KILN_BN_VAR)};
    KILN_FOR (m, SLICE_M)
      stats.inv_std.at[m] = inv_std_of(args, stats.inv_std.at[m]);
    write_y(args, on, UP, &stats, &with, &held);
  }
}
