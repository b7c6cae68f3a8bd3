/* Every instance, on the problems that `kiln selftest` makes for it. */
#include <stdio.h>

#include "selftest/instance.h"
#include "support/test.h"

/* Under the sanitizers, these two ops' references are slow. */
static kiln_suite_size size_for(const kiln_device_info *device, const char *op) {
  const bool costly = strcmp(op, "gemm") == 0 || strcmp(op, "elementwise") == 0;
  return device->level && is_sanitized() && costly ? KILN_SUITE_SMALL : suite_size_for(device);
}

OP_TEST(all_pass_the_self_test) {
  const kiln_device_info *device = kiln_device_describe(test_device());
  tester by = {.device = test_device(), .size = size_for(device, op)};
  int instances = 0, tuned = 0, runs = 0;
  for (size_t i = 0; kiln_instance_at(device->target, i); i++) {
    const kiln_instance *instance = kiln_instance_at(device->target, i);
    const kiln_instance_info *info = kiln_instance_describe(instance);
    if (strcmp(info->op, op) != 0)
      continue;
    test_status found;
    CHECK_THAT(test_instance(&by, instance, &found) == SUCCEEDED,
               "%s on --data %s --seed %" PRIu64 " '%s': %s", info->name,
               data_kind_names[found.kind], found.seed, found.line, last_failure());
    instances += !found.skipped;
    tuned += !found.skipped && !info->general;
    runs += found.accepted;
  }
  trial_cache_clear(&by.common);
  CHECK_THAT(tuned > 0, "%s runs no tuned instance of %s", device->name, op);
  printf("%s on %s: %d instances, %d verified runs\n", op, device->target, instances, runs);
}
