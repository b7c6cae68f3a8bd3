/* The blocks of an instance that one unit of a device holds at a time. */
#ifndef KILN_OCCUPANCY_H
#define KILN_OCCUPANCY_H

#include "device.h"
#include "kiln/algorithm.h"

/* The audit counts by the least shared memory of the GPUs that run a target's code. An A100 has
 * more than an RTX 4090, and so may hold more blocks. */
static inline int kiln_occupancy(const kiln_device *device, const kiln_instance_info *info) {
  /* Only NVIDIA's driver reports more, and these are its GPUs' usual limits. */
  enum { REGISTERS = 65536, REGISTER_GRANULE = 8, RESERVED_BYTES = 1024, MOST_BLOCKS = 32 };
  const kiln_machine *machine = &device->machine;
  if (!info->resident || machine->shared_bytes == device->target->machine.shared_bytes)
    return info->resident;
  const int64_t registers = kiln_round_up(info->registers, REGISTER_GRANULE) * info->threads;
  const int64_t by_shared =
      (machine->shared_bytes + RESERVED_BYTES) / (info->shared_bytes + RESERVED_BYTES);
  const int64_t by_threads = kiln_min(machine->threads_per_unit / info->threads, MOST_BLOCKS);
  return (int)kiln_max(info->resident,
                       kiln_min(kiln_min(by_shared, by_threads), REGISTERS / registers));
}

#endif
