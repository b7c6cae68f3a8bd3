/* A GPU instance's design as its planner sees it, and its tiles and steps. */
#ifndef KILN_GEMM_GPU_DESIGN_H
#define KILN_GEMM_GPU_DESIGN_H

#include "gemm/planning.h"

enum { AXIS_K = 2, MOST_SPLITS = 1024 };

/* A long run of terms in one f32 loses the later ones, and stops growing at 2^24 of them. */
enum { MOST_F32_TERMS = 1 << 16 };

/* The most products of a type that one accumulator may take in a row. */
static inline int64_t most_terms(kiln_type type) {
  if (kiln_type_is_integer(type))
    return most_integer_terms(type);
  return kiln_type_holds(KILN_F32, type) ? MOST_F32_TERMS : INT64_MAX;
}

/* An MMA of 16-bit floats adds 16 products with one rounding. Four times as many terms is still
 * fewer roundings, and lets a K as long as a language model's vocabulary stay whole. */
static inline int64_t most_mma_terms(kiln_type type) {
  return kiln_type_is_float(type) && kiln_type_bits(type) == 16 ? 4 * most_terms(type)
                                                                : most_terms(type);
}

typedef struct gpu_design {
  const kiln_gemm_form *form; /* with M and N as the instance takes them */
  int tile[3], cluster[3];    /* along M, N and K */
  int threads, shared_bytes;
  int resident; /* blocks on one SM or CU at a time */
  bool split, stream_k, tf32;
  int64_t most_k; /* of one split, so that no accumulator takes too many terms */
  int batch_axes;
  int vector[2];        /* the elements in one load of a and of b, where threads load them */
  bool keeps_rows;      /* a thread locates its rows once for each tile, and not at each step */
  int d_vector, d_axis; /* of the epilogue */
  int acc_bytes;
  /* A step, which is one tile along K, keeps an SM busy for step_us, and takes a block at least
   * step_latency_us. */
  double step_us, step_latency_us;
  double tile_us; /* starting and storing a tile */
  double launch_us;
} gpu_design;

typedef gpu_design design_function(const kiln_request *request);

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

/* What most_k demands. */
static inline int64_t least_splits(const gpu_design *design) {
  if (design->form->k <= design->most_k)
    return 1;
  const int parts = design->cluster[AXIS_K];
  return kiln_ceil_div(steps_in_all(design), design->most_k / parts / design->tile[AXIS_K] * parts);
}

static inline int cluster_size(const gpu_design *design) {
  return design->cluster[AXIS_M] * design->cluster[AXIS_N] * design->cluster[AXIS_K];
}

/* A cluster stays within a group of 16 or so SMs, so those of more than two leave some idle. */
static inline int64_t clusters_at_once(const kiln_machine *machine, const gpu_design *design) {
  const int size = cluster_size(design);
  const int units = size > 2 ? machine->units - machine->units / 11 : machine->units;
  return kiln_max(1, (int64_t)units * design->resident / size);
}

/* The accumulators that one split leaves in the workspace. */
static inline int64_t split_size(const gpu_design *design) {
  const kiln_gemm_form *form = design->form;
  return form->batches * axis_size(form, D, !design->d_axis) *
         kiln_round_up(axis_size(form, D, design->d_axis), design->d_vector);
}

/* What does not depend on how K is divided. */
typedef struct gpu_load {
  int64_t tiles, slots, steps;
  double memory_us, split_us;
} gpu_load;

static inline gpu_load load_of(const kiln_machine *machine, const gpu_design *design) {
  const double usable_bandwidth = 0.83, bandwidth = usable_bandwidth * machine->bytes_per_us;
  /* NVIDIA's L2 keeps partial sums until they are read. AMD's writes them out when a launch ends.
   */
  const double trips = machine->family == KILN_AMD ? 2 : 1;
  const double split_bytes =
      design->split ? trips * (double)split_size(design) * design->acc_bytes : 0;
  return (gpu_load){.tiles = tiles_of(design),
                    .slots = clusters_at_once(machine, design),
                    .steps = steps_in_all(design),
                    .memory_us = least_bytes(design->form) / bandwidth,
                    .split_us = design->split ? 0.04 + split_bytes / bandwidth : 0};
}

#endif
