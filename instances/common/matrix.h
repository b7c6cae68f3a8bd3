/* One step of a wave on its matrix cores: 16 x 16 sums, of KILN_STEP_BYTES along K.
 *
 * The including file defines TYPE and sum_t, and the build names the target's instructions. A
 * fragment is a lane's share of one factor's 16 rows. Lanes hold K in whatever order is cheapest
 * to load: the sum is the same, as long as both factors agree.
 *
 *   KILN_STEP_BYTES, KILN_LANE_SUMS, kiln_fragment
 *   kiln_load_fragment(tile, offset, along_k, role, outer, k)
 *                                   16 rows of a tile in shared memory, from a coordinate on
 *   kiln_matrix_step(a, b, sums)    the whole wave must call it
 *   kiln_sum_row(lane, i), kiln_sum_column(lane, i)    where a lane's sum i belongs
 */
#ifndef KILN_COMMON_MATRIX_H
#define KILN_COMMON_MATRIX_H

#include "common/element.h"
#include "kiln/kernel/shuffle.h"

enum { KILN_LANE_SUMS = 16 * 16 / KILN_WAVE };

/* The byte of an element in a tile. Aligned runs of 16 bytes along its lines are contiguous. */
typedef int kiln_tile_offset(int role, int outer, int k);

#if defined(KILN_MATRIX_AMPERE) || defined(KILN_MATRIX_HOPPER)
#include "common/matrix/nvidia.h"
#else
#include "common/matrix/amd.h"
#endif

#endif
