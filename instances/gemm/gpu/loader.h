/* A block's threads read one step's tile of a factor into their registers, a slice at a time. */
#ifndef KILN_GEMM_GPU_LOADER_H
#define KILN_GEMM_GPU_LOADER_H

#include "kiln/device.h"
#ifndef GEMM_OWN_PLACES
#include "gemm/gpu/operand.h"
#endif

enum { SIZE = sizeof(type_t), MOST_SLICE = 16 };

/* All constants. Pairs are along OUTER and DEPTH. Threads beyond the plan's do nothing. */
typedef struct loader {
  int role;
  int tile[2], threads[2], slice[2];
  int first;  /* the axis along which thread numbers, and a thread's accesses, go first */
  int axis;   /* of the loads */
  int vector; /* their width, which is the slice's along that axis */
  bool exact; /* no tile crosses an edge */
} loader;

/* Where a job's steps come from. */
typedef struct source {
  operands operands;
  const type_t *data[2];
  kiln_index tile[2];
} source;

static inline source source_of(const gemm_args *args, const gemm_job *job) {
  return (source){operands_of(args, job),
                  {operand_data(args, job, A), operand_data(args, job, B)},
                  {job->tile[A], job->tile[B]}};
}

/* A coordinate within the tile. */
typedef struct spot {
  int at[2];
} spot;

static inline int turns_along(loader plan, int axis) {
  return plan.tile[axis] / (plan.threads[axis] * plan.slice[axis]);
}

static inline int slices_of(loader plan) {
  return turns_along(plan, OUTER) * turns_along(plan, DEPTH);
}

/* A slice's loads: one for each of its lines. */
static inline int lines_of(loader plan) {
  return plan.slice[!plan.axis];
}

static inline bool takes_part(loader plan) {
  const int threads = plan.threads[OUTER] * plan.threads[DEPTH];
  return threads == KILN_THREADS || kiln_thread() < threads;
}

/* Where a line of one of this thread's slices starts. */
static inline spot spot_of(loader plan, int slice, int line) {
  const int across = plan.threads[plan.first], turns = turns_along(plan, plan.first);
  spot start;
  KILN_FOR (axis, 2) {
    const kiln_index thread =
        axis == plan.first ? kiln_mod(kiln_thread(), across) : kiln_div(kiln_thread(), across);
    const int turn = axis == plan.first ? slice % turns : slice / turns;
    start.at[axis] = (turn * plan.threads[axis] + (int)thread) * plan.slice[axis] +
                     (axis == plan.axis ? 0 : line);
  }
  return start;
}

static inline kiln_place place_of(loader plan, const source *from, kiln_index step, spot at) {
  kiln_place place = operand_place(&from->operands, plan.role,
                                   from->tile[plan.role] * plan.tile[OUTER] + at.at[OUTER],
                                   step * plan.tile[DEPTH] + at.at[DEPTH]);
  place.valid = (place.valid || plan.exact) && takes_part(plan);
  return place;
}

/* Fills `held` with each slice's lines. What lies past an edge reads as zero. */
KILN_GLUE void load_tile(loader plan, const source *from, kiln_index step, kiln_vector *held) {
  KILN_FOR (i, slices_of(plan) * lines_of(plan)) {
    const spot at = spot_of(plan, i / lines_of(plan), i % lines_of(plan));
    const kiln_place place = place_of(plan, from, step, at);
    held[i] = (kiln_vector){0};
    if (place.valid)
      held[i] = kiln_vector_load(from->data[plan.role] + place.offset, plan.vector * SIZE);
  }
}

/* `width` elements of a held slice, from a coordinate within it and along either axis. */
static inline kiln_vector part_of_slice(loader plan, const kiln_vector *lines, spot from, int axis,
                                        int width) {
  if (axis == plan.axis && width == plan.vector)
    return lines[from.at[!axis]];
  kiln_vector part = {0};
  KILN_FOR (i, MOST_SLICE) {
    if (i >= width)
      continue;
    const int line = from.at[!plan.axis] + (axis == plan.axis ? 0 : i);
    const int element = from.at[plan.axis] + (axis == plan.axis ? i : 0);
    const uint64_t bits = kiln_vector_get(lines[line], SIZE, element);
    part = kiln_vector_put(part, SIZE, i, bits & UINT64_MAX >> (64 - 8 * SIZE));
  }
  return part;
}

/* Writes what load_tile read into shared memory, by vectors along an axis. `offset` gives the byte
 * of a coordinate there. */
KILN_GLUE void store_tile(loader plan, const kiln_vector *held, int axis, int width, char *to,
                          int (*offset)(int role, int outer, int k)) {
  const int across = plan.slice[axis] / width, parts = across * plan.slice[!axis];
  if (!takes_part(plan))
    return;
  KILN_FOR (i, slices_of(plan) * parts) {
    const int slice = i / parts, along = i % across * width, beside = i % parts / across;
    const spot start = spot_of(plan, slice, 0);
    const spot from = {{axis == OUTER ? along : beside, axis == OUTER ? beside : along}};
    kiln_vector_store(
        to + offset(plan.role, start.at[OUTER] + from.at[OUTER], start.at[DEPTH] + from.at[DEPTH]),
        width * SIZE, part_of_slice(plan, held + slice * lines_of(plan), from, axis, width));
  }
}

#endif
