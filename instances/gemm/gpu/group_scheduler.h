/* The tile scheduler of a grouped GEMM. Only the device knows the groups' sizes, so each wave
 * counts their tiles itself, with a lane for each group. Within a group, tiles go in bands. */
#ifndef KILN_GEMM_GPU_GROUP_SCHEDULER_H
#define KILN_GEMM_GPU_GROUP_SCHEDULER_H

#include "gemm/gpu/scheduler.h"
#include "gemm/groups.h"
#include "kiln/kernel/scan.h"

/* A lane's group, among the last that the wave has read. It starts as zeros. */
typedef struct group_window {
  int next_group; /* after the last lane's */
  int start, end;
  kiln_index tiles_end; /* the work tiles of all groups up to this one */
} group_window;

static inline kiln_index tiles_in_group(const gemm_args *args, int axis, int side, int size) {
  return axis == BY_TERMS ? (kiln_index)args->scheduler.tiles.size
                          : kiln_ceil_div(size, side) * (kiln_index)args->scheduler.tiles_n;
}

KILN_GLUE void read_next_groups(const gemm_args *args, const gemm_groups *groups, int axis,
                                int side, group_window *window) {
  const int lane = kiln_lane(), first_row = KILN_SHUFFLE(window->end, KILN_WAVE - 1);
  const kiln_index first_tile = KILN_SHUFFLE(window->tiles_end, KILN_WAVE - 1);
  const bool exists = lane < groups->count - window->next_group;
  const int own_end = exists ? group_end(groups, window->next_group + lane, first_row) : first_row;
  window->end = KILN_WAVE_SCAN((int)kiln_max, own_end, KILN_WAVE);
  const int before = KILN_SHUFFLE(window->end, (lane - 1) & (KILN_WAVE - 1));
  window->start = lane == 0 ? first_row : before;
  const kiln_index tiles =
      exists ? tiles_in_group(args, axis, side, window->end - window->start) : 0;
  window->tiles_end = first_tile + KILN_WAVE_SCAN(KILN_SUM, tiles, KILN_WAVE);
  window->next_group += KILN_WAVE;
}

/* Finds a work tile, or returns false if there are no more. A whole wave calls it, with indices
 * that only grow. A tile has `side` elements along `axis`, which may be NO_AXIS. */
KILN_GLUE bool find_work_tile(const gemm_args *args, const gemm_groups *groups, int axis, int side,
                              group_window *window, kiln_index index, work_tile *work) {
  const gemm_scheduler *order = &args->scheduler;
  if (index >= (kiln_index)order->work_tiles)
    return false;
  if (axis == NO_AXIS || axis == BY_TERMS)
    *work = work_tile_at(args, index);
  if (axis == NO_AXIS)
    return true;
  int lane = kiln_count_lanes(window->tiles_end <= index);
  KILN_NO_UNROLL
  for (; lane == KILN_WAVE; lane = kiln_count_lanes(window->tiles_end <= index)) {
    if (window->next_group >= groups->count)
      return false;
    read_next_groups(args, groups, axis, side, window);
  }
  const int first = kiln_uniform_shuffle(window->start, lane),
            end = kiln_uniform_shuffle(window->end, lane);
  if (axis != BY_TERMS) {
    const kiln_index rows = kiln_ceil_div(end - first, side),
                     group = window->next_group - KILN_WAVE + lane;
    const kiln_index after = kiln_uniform_shuffle(window->tiles_end, lane) - index;
    kiln_index own = tiles_in_group(args, axis, side, end - first) - after;
    const kiln_index top =
        kiln_divmod(&own, order->band_tiles) * (kiln_index)order->band_height.size;
    const kiln_index height = kiln_min(rows - top, (kiln_index)order->band_height.size);
    const kiln_index across = kiln_div(own, height), down = top + own - across * height;
    *work = (work_tile){.batch = {group, {group}},
                        .tile = {axis == AXIS_M ? down : across, axis == AXIS_M ? across : down}};
  }
  work->first = first, work->end = end;
  return true;
}

/* Where a work tile's product starts along an axis, and where it ends. */
static inline kiln_index first_along(const work_tile *work, int grouped, int axis) {
  return axis == grouped ? work->first : 0;
}

static inline kiln_index end_along(const gemm_data *data, const work_tile *work, int grouped,
                                   int axis) {
  return axis == grouped ? work->end : (kiln_index)(axis == BY_TERMS ? data->k : data->size[axis]);
}

#endif
