/* `measure` leaves each group's partial states. `finish` merges them, and writes y from the end of
 * x backwards, since that is what the cache still has. */
#include "batchnorm/gpu/partials.h"

KILN_KERNEL(finish, batchnorm_args) {
  EACH_JOB (on, last_groups(args), DOWN) {
    slice held;
    load_slice(args, on, on->last_step, FOR_RESULT, &held);
    const weights with = load_weights(args, on);
    const statistics stats = statistics_of(args, on);
    write_y(args, on, DOWN, &stats, &with, &held);
  }
}
