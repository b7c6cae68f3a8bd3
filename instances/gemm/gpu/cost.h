/* A GPU instance's design as its planner sees it, its time, and the best way to split K. */
#ifndef KILN_GEMM_GPU_COST_H
#define KILN_GEMM_GPU_COST_H

#include "gemm/planning.h"

enum { AXIS_K = 2, MOST_SPLITS = 1024 };

typedef struct gpu_design {
  const kiln_gemm_form *form; /* with M and N as the instance takes them */
  int tile[3], cluster[3];    /* along M, N and K */
  int threads, shared_bytes;
  int resident; /* blocks on one unit at a time */
  bool split;
  int sum_bytes, run, run_axis;
  /* One step keeps a unit busy for step_us, and takes a block at least step_latency_us. */
  double step_us, step_latency_us;
  double tile_us; /* starting and storing a tile */
  double launch_us;
} gpu_design;

/* What a cluster covers counts as one. */
static inline int64_t tiles_along(const gpu_design *design, int axis) {
  return kiln_ceil_div(axis_size(design->form, D, axis),
                       design->tile[axis] * design->cluster[axis]);
}

static inline int64_t tiles_of(const gpu_design *design) {
  return tiles_along(design, AXIS_M) * tiles_along(design, AXIS_N) * design->form->batches;
}

static inline int64_t steps_in_all(const gpu_design *design) {
  return kiln_ceil_div(design->form->k, design->tile[AXIS_K]);
}

static inline int cluster_size(const gpu_design *design) {
  return design->cluster[AXIS_M] * design->cluster[AXIS_N] * design->cluster[AXIS_K];
}

/* A cluster stays within a group of 16 or so units, so those of more than two leave some idle. */
static inline int64_t clusters_at_once(const kiln_machine *machine, const gpu_design *design) {
  const int size = cluster_size(design);
  const int units = size > 2 ? machine->units - machine->units / 11 : machine->units;
  return kiln_max(1, (int64_t)units * design->resident / size);
}

/* The sums that one split leaves in the workspace. */
static inline int64_t split_sums(const gpu_design *design) {
  const kiln_gemm_form *form = design->form;
  return form->batches * axis_size(form, D, !design->run_axis) *
         kiln_round_up(axis_size(form, D, design->run_axis), design->run);
}

static inline double time_of(const kiln_machine *machine, const gpu_design *design, int splits) {
  const double finish_us = 1.9, usable_bandwidth = 0.83;
  const double jobs = (double)tiles_of(design) * splits;
  const double slots = (double)clusters_at_once(machine, design);
  const double steps = ceil((double)steps_in_all(design) / (splits * design->cluster[AXIS_K]));
  const double rounds = ceil(jobs / slots), turns = ceil(jobs * design->resident / slots);
  const double busy = turns * (steps * design->step_us + design->tile_us / design->resident);
  const double waiting = rounds * (steps * design->step_latency_us + design->tile_us);
  const double bandwidth = usable_bandwidth * machine->bytes_per_us;
  const double partials = (double)split_sums(design) * design->sum_bytes * splits;
  const double finish = splits > 1 ? finish_us + 0.04 * splits + partials / bandwidth : 0;
  return design->launch_us + finish +
         kiln_overlap(fmax(busy, waiting), least_bytes(design->form) / bandwidth);
}

/* The best of the counts that just fill the device once, or a few times. */
static inline int splits_of(const kiln_machine *machine, const gpu_design *design) {
  if (!design->split)
    return 1;
  const int64_t most = kiln_min(MOST_SPLITS, steps_in_all(design) / design->cluster[AXIS_K]);
  const int64_t slots = clusters_at_once(machine, design), tiles = kiln_max(tiles_of(design), 1);
  int best = 2;
  double least = time_of(machine, design, best);
  for (int fills = 1; fills <= 2 * design->resident + 1; fills++) {
    const int splits = (int)kiln_min(most, fills * slots / design->resident / tiles);
    const double time = splits > 2 ? time_of(machine, design, splits) : least;
    best = time < least ? splits : best;
    least = fmin(least, time);
  }
  return best;
}

#endif
