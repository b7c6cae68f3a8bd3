/* A stage in LDS: one step of a and of b, as rows of 128 bytes along K, and the reads from it. */
#ifndef KILN_GEMM_AMD_STAGE_H
#define KILN_GEMM_AMD_STAGE_H

#include "gemm/gpu/fresh_thread.h"
#include "gemm/gpu/major.h"
#include "gemm/matrix/waves.h"

/* A row is one line of the cache, and is 8 vectors of so many elements. */
enum { ROW_BYTES = 128, ROW_VECTORS = 8, VECTOR = 16 / SIZE };
enum { STAGE_BYTES = (A_ROWS + B_ROWS) * ROW_BYTES };

/* The tile's side, and any rows beyond it that give every thread the same loads. */
static inline int rows_of(int role) {
  return role == A ? (int)A_ROWS : (int)B_ROWS;
}

/* What a row's vectors are permuted by. Eight neighbouring rows differ, for the reads. Where lanes
 * transpose, they write rows that are VECTOR apart, so those differ too. Rows 8 apart then differ
 * by 2, as CDNA 4 needs where it reads 16 rows at once. */
static inline int phase_of(int role, int row) {
  const int skew =
      (row >> 2 & 2) ^ (row >> 4 & 1) ^ (row >> 3 & 4) ^ (SIZE == 1 ? row >> 5 & 2 : 0);
  return (row & 7) ^ (is_k_major(role) ? 0 : skew);
}

/* Where the term k of a row lies in the stage. */
static inline int byte_of(int role, int row, int k) {
  return ((role == A ? 0 : A_ROWS) + row) * ROW_BYTES + (k * SIZE ^ phase_of(role, row) * 16);
}

/* The phase is linear in a row's bits, so all of a lane's fragments are found from its first. That
 * leaves the compiler few addresses to keep. */
KILN_GLUE kiln_mma_fragment read_fragment(const char *stage, int role, int i, int slice) {
  const int further = i * KILN_MMA_SIDE * (role == A ? (int)WAVES_M : (int)WAVES_N);
  const int flipped = slice * KILN_MMA_K_BYTES ^ phase_of(role, further) * 16;
  const void *pieces[KILN_MMA_PIECES];
  KILN_FOR (piece, KILN_MMA_PIECES) {
    const kiln_mma_coord at = kiln_mma_piece(TYPE, KILN_K_MAJOR, piece);
    const int first = byte_of(role, mma_start(role, 0) + at.outer, at.k);
    pieces[piece] = stage + (first ^ flipped) + further * ROW_BYTES;
  }
  return kiln_mma_load_pieces(TYPE, KILN_K_MAJOR, pieces);
}

enum { SLICE_READS = MMAS_M + MMAS_N };

/* One of a slice's fragments, in the order in which its MMAs need them. */
KILN_GLUE void read_next(const char *stage, int slice, int read, fragments *to) {
  if (read < MMAS_M)
    to->a[read] = read_fragment(stage, A, read, slice);
  else
    to->b[read - MMAS_M] = read_fragment(stage, B, read - MMAS_M, slice);
}

#endif
