/* A stage in shared memory, which holds one step of a and of b, and a warp's reads of it.
 *
 * A stage is made of swizzled lines. Where an operand is K-major, a line is a row's terms.
 * Otherwise it is one term of a panel of 64 rows, so a tile's side need not be a power of two. */
#ifndef KILN_GEMM_AMPERE_STAGE_H
#define KILN_GEMM_AMPERE_STAGE_H

#include "gemm/gpu/fresh_thread.h"
#include "gemm/gpu/major.h"
#include "gemm/matrix/waves.h"

enum { VECTOR = 16 / SIZE, PANEL_ROWS = 128 / SIZE, SLICE_TERMS = TILE_K / SLICES };
enum { STAGE_BYTES = (TILE_M + TILE_N) * TILE_K * SIZE };

static inline int line_bytes(int role) {
  return (is_k_major(role) ? (int)TILE_K : (int)PANEL_ROWS) * SIZE;
}

static inline int byte_of(int role, int row, int term) {
  const int line = is_k_major(role) ? row : (int)kiln_div(row, PANEL_ROWS) * TILE_K + term;
  const int place = is_k_major(role) ? term : (int)kiln_mod(row, PANEL_ROWS);
  return (role == A ? 0 : TILE_M * TILE_K * SIZE) + line * line_bytes(role) +
         kiln_swizzled(kiln_swizzle_for(line_bytes(role), 1), line, place * SIZE);
}

/* The first row or column of this warp's part of the tile, which is all in one piece. */
static inline int warp_start(int axis, int warp) {
  return KILN_MMA_SIDE * (int)(axis == AXIS_M ? kiln_div(warp, WAVES_N) * MMAS_M
                                              : kiln_mod(warp, WAVES_N) * MMAS_N);
}

/* The swizzle repeats every 8 lines, so fragments that differ in their lines share an address. */
KILN_GLUE kiln_mma_fragment read_fragment(const char *stage, int role, int mma, int slice) {
  const kiln_major major = is_k_major(role) ? KILN_K_MAJOR : KILN_MN_MAJOR;
  const kiln_mma_coord piece =
      role == A ? kiln_mma_piece(TYPE, major, 0) : kiln_mma_piece_of_b(TYPE, major, 0);
  const int row = warp_start(role, kiln_wave()) + piece.outer;
  const int down = mma * KILN_MMA_SIDE, deeper = slice * SLICE_TERMS;
  const int byte = is_k_major(role)
                       ? byte_of(role, row, piece.k + deeper) + down * line_bytes(role)
                       : byte_of(role, row + down, piece.k) + deeper * line_bytes(role);
  const kiln_mma_fragment read = {{kiln_ldmatrix(stage + byte, major == KILN_MN_MAJOR)}};
  return role == A ? read : kiln_mma_as_b(TYPE, major, read);
}

#endif
