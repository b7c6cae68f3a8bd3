/* Turns counts of work into an estimate of time. Estimates rank instances; they promise nothing. */
#ifndef KILN_COMMON_COST_H
#define KILN_COMMON_COST_H

#include <math.h>

#include "kiln/algorithm.h"

/* Two limits that mostly overlap. Unlike their maximum, it always prefers less of either. */
static inline double kiln_overlap(double a, double b) {
  /* A cube root to five digits, which ranking needs faster than libm gives it. */
  const union {
    double value;
    uint64_t bits;
  } cube = {a * a * a + b * b * b + 1e-30};
  const union {
    uint64_t bits;
    double value;
  } root = {cube.bits / 3 + 0x2a9f7893ULL * 0x100000000};
  const double near = root.value * root.value * root.value;
  return root.value * (near + 2 * cube.value) / (2 * near + cube.value);
}

typedef struct kiln_gpu_work {
  double bytes;        /* of memory traffic, waste included */
  double instructions; /* summed over all threads, idle ones too */
  double blocks;
  int threads;      /* in a block */
  int shared_bytes; /* of a block */
} kiln_gpu_work;

static inline double kiln_gpu_time(const kiln_request *request, kiln_gpu_work work) {
  const kiln_machine *machine = request->machine;
  const double launch_us = 1.5, latency_us = 0.9, usable_bandwidth = 0.92, issue_rate = 0.75;
  const int64_t fitting = kiln_min(kiln_min(32, machine->threads_per_unit / work.threads),
                                   machine->shared_bytes / (work.shared_bytes + 1024));
  const double blocks_per_unit = kiln_resident(request, (int)kiln_max(1, fitting));
  /* Each round of resident blocks waits once for memory, however little it asks for. */
  const double rounds = fmax(1, work.blocks / (blocks_per_unit * machine->units));
  const double busy_units = fmax(1, fmin(work.blocks, machine->units));
  const double memory = work.bytes / (usable_bandwidth * machine->bytes_per_us);
  const double issue = work.instructions / (issue_rate * machine->instructions_per_us * busy_units);
  const double time = launch_us + kiln_overlap(kiln_overlap(memory, rounds * latency_us), issue);
  kiln_trait(request, "threads", work.threads);
  kiln_trait(request, "blocks_per_unit", 8 * work.blocks / machine->units);
  kiln_trait(request, "rounds", rounds);
  kiln_trait(request, "thread_instructions",
             work.instructions / fmax(work.blocks * work.threads, 1));
  kiln_trait(request, "memory_share", 16 * memory / time);
  kiln_trait(request, "issue_share", 16 * issue / time);
  return time;
}

/* The threads that are worth waking for work that would take one thread so long. */
static inline int kiln_cpu_threads(const kiln_machine *machine, double serial_us) {
  const double least_us = 8;
  return (int)fmax(1, fmin(machine->units, serial_us / least_us));
}

static inline double kiln_cpu_time(const kiln_request *request, double serial_us) {
  const double wake_us = 2;
  const int threads = kiln_cpu_threads(request->machine, serial_us);
  kiln_trait(request, "threads", threads);
  kiln_trait(request, "lanes", request->lanes);
  return serial_us / threads + (threads > 1 ? wake_us : 0);
}

#endif
