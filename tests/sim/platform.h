/* kiln/device.h in the simulator. A kernel's symbol is its sim_kernel. */
#ifndef KILN_TESTS_SIM_PLATFORM_H
#define KILN_TESTS_SIM_PLATFORM_H

#include "sim/sim.h"

static const sim_gpu *sim;

#include "sim/matrix.h"

#ifndef KILN_WHOLE_GRID
#define KILN_WHOLE_GRID 0
#endif

#define KILN_KERNEL(name, args_type)                                                               \
  static void name##_body(const args_type *args);                                                  \
  static void name##_entry(const sim_gpu *gpu, const void *args) {                                 \
    sim = gpu;                                                                                     \
    name##_body(args);                                                                             \
  }                                                                                                \
  const sim_kernel KILN_JOIN(KILN_INSTANCE, name) = {name##_entry, sizeof(args_type),              \
                                                     KILN_THREADS, KILN_WAVE, KILN_WHOLE_GRID};    \
  static void name##_body(const args_type *args)

#define KILN_SHARED(type, name, count)                                                             \
  static char name##_key;                                                                          \
  __typeof__(type) *const name = sim->shared(&name##_key, sizeof(type) * (count))

#define KILN_DYNAMIC_SHARED(name) char *const name = sim->dynamic_shared

static inline int kiln_thread(void) {
  return sim->thread;
}

static inline int kiln_block(void) {
  return sim->block;
}

static inline int kiln_blocks(void) {
  return sim->blocks;
}

static inline void kiln_sync(void) {
  sim->sync();
}

static inline void kiln_admit_launch(void) {}

static inline void kiln_await_launch(void) {}

static inline uint32_t kiln_shuffle(uint32_t value, int lane) {
  return sim->shuffle(value, lane);
}

#endif
