/* The simulator must expose the faults that it is there for. */
/* ctest: links=kiln_simulator */
#define KILN_INSTANCE probe
#define KILN_THREADS 128
#define KILN_WAVE 64
#define KILN_PLATFORM_HEADER "sim/platform.h"
#include "kiln/device.h"
#include "support/test.h"

typedef enum flaw { NONE, NO_BARRIER, SPLIT_BARRIER, SPLIT_SHUFFLE } flaw;

typedef struct probe_args {
  uint32_t *out;
  flaw with;
} probe_args;

/* Reverses the block through shared memory, and then each wave by a shuffle. */
KILN_KERNEL(reverse, probe_args) {
  KILN_SHARED(uint32_t, staged, KILN_THREADS);
  const int thread = kiln_thread();
  staged[thread] = (uint32_t)(kiln_block() * KILN_THREADS + thread);
  if (args->with != NO_BARRIER && (args->with != SPLIT_BARRIER || thread >= KILN_WAVE))
    kiln_sync();
  uint32_t value = staged[KILN_THREADS - 1 - thread];
  if (args->with != SPLIT_SHUFFLE || thread % 2)
    value = kiln_shuffle(value, KILN_WAVE - 1 - thread % KILN_WAVE);
  args->out[kiln_block() * KILN_THREADS + thread] = value;
}

enum { BLOCKS = 3, SIZE = BLOCKS * KILN_THREADS };

TEST(barriers_and_shuffles_work) {
  for (uint64_t seed = 0; seed < 8; seed++) {
    uint32_t out[SIZE] = {0};
    CHECK(!sim_launch(&probe_reverse, BLOCKS, 0, &(probe_args){out, NONE}, seed));
    for (int i = 0; i < SIZE; i++)
      CHECK_EQUAL(out[i], i ^ KILN_WAVE);
  }
}

TEST(a_missing_barrier_reads_poison_in_either_wave) {
  int poisoned[2] = {0};
  for (uint64_t seed = 0; seed < 16; seed++) {
    uint32_t out[SIZE] = {0};
    CHECK(!sim_launch(&probe_reverse, 1, 0, &(probe_args){out, NO_BARRIER}, seed));
    poisoned[0] += out[0] == UINT32_MAX;
    poisoned[1] += out[KILN_WAVE] == UINT32_MAX;
  }
  CHECK(poisoned[0] > 0 && poisoned[1] > 0 && poisoned[0] + poisoned[1] == 16);
}

TEST(divergence_is_a_fault) {
  uint32_t out[SIZE];
  CHECK_MENTIONS(sim_launch(&probe_reverse, BLOCKS, 0, &(probe_args){out, SPLIT_BARRIER}, 0),
                 "part of a block reached a barrier");
  CHECK_MENTIONS(sim_launch(&probe_reverse, BLOCKS, 0, &(probe_args){out, SPLIT_SHUFFLE}, 0),
                 "part of a wave reached a shuffle");
  CHECK(!sim_launch(&probe_reverse, BLOCKS, 0, &(probe_args){out, NONE}, 0));
}
