/* How many blocks of an instance fit one SM, on the GPUs that share a target's code. */
#include "occupancy.h"
#include "support/test.h"

enum { ADA = 101376, A100 = 166912, HOPPER = 232448 };

static int blocks_on(int shared_bytes, kiln_instance_info info) {
  const kiln_target target = {.machine = {.shared_bytes = ADA}};
  const kiln_device device = {.target = &target,
                              .machine = {.shared_bytes = shared_bytes, .threads_per_unit = 2048}};
  return kiln_occupancy(&device, &info);
}

TEST(more_shared_memory_holds_more_blocks) {
  const kiln_instance_info small = {
      .threads = 128, .registers = 96, .shared_bytes = 49152, .resident = 2};
  CHECK_EQUAL(blocks_on(ADA, small), 2);
  CHECK_EQUAL(blocks_on(A100, small), 3);
  CHECK_EQUAL(blocks_on(HOPPER, small), 4);
}

TEST(registers_and_threads_still_limit_them) {
  CHECK_EQUAL(blocks_on(HOPPER, (kiln_instance_info){.threads = 128,
                                                     .registers = 170,
                                                     .shared_bytes = 49152,
                                                     .resident = 2}),
              2);
  CHECK_EQUAL(
      blocks_on(HOPPER, (kiln_instance_info){.threads = 1024, .registers = 16, .resident = 2}), 2);
}

TEST(an_image_that_only_the_driver_compiles_stays_unknown) {
  CHECK_EQUAL(blocks_on(A100, (kiln_instance_info){.threads = 128, .shared_bytes = 49152}), 0);
}
