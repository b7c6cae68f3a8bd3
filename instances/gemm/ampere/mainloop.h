/* The main loop, which has no branch. Its MMAs run one slice behind its reads, across the barrier
 * too, and the copies of a later step are spread among them. */
#ifndef KILN_GEMM_AMPERE_MAINLOOP_H
#define KILN_GEMM_AMPERE_MAINLOOP_H

#include "gemm/ampere/copies.h"

/* The MMAs of one of a's fragments. Every other row goes backwards, so that each MMA has an operand
 * of the one before. */
KILN_GLUE void multiply_row(const fragments *of, int i, accumulators acc) {
  const kiln_mma_fragment a = TF32 ? kiln_mma_round_tf32(of->a[i]) : of->a[i];
  KILN_FOR (turn, MMAS_N) {
    const int j = i % 2 ? MMAS_N - 1 - turn : turn;
    const kiln_mma_fragment b = TF32 ? kiln_mma_round_tf32(of->b[j]) : of->b[j];
    kiln_mma(MMA_TYPE, &a, &b, &acc[i][j]);
  }
}

static inline void advance(source *from, kiln_index last_tile) {
  from->k_tile = kiln_min(from->k_tile + 1, last_tile);
  from->terms -= TILE_K;
}

KILN_GLUE void mainloop(const gemm_args *args, const work_tile *work,
                        const gemm_operand operands[2], bool gathers, char *shared,
                        accumulators acc) {
  const k_range k = k_range_of(args, SPLIT ? work->split : 0);
  const kiln_index last_tile = k.first + k.count - 1;
  const kiln_index to_the_end = (kiln_index)args->data.k - k.first * TILE_K;
  source from = {.operands = operands,
                 .work = work,
                 .gathers = gathers,
                 .thread = fresh_thread(),
                 .k_tile = k.first,
                 .terms = kiln_min(k.count * TILE_K, to_the_end)};
  locate_rows(&from);
  kiln_multistage ring = {.stages = STAGES, .stage_bytes = STAGE_BYTES};
  KILN_NO_UNROLL
  for (int i = 0; i < STAGES - 1; i++, kiln_multistage_prime(&ring), advance(&from, last_tile)) {
    KILN_FOR (copy, COPIES)
      copy_one(&from, copy, shared + ring.write);
    kiln_cp_async_commit();
  }
  /* The first MMAs multiply zeros. */
  fragments behind = {};
  KILN_NO_UNROLL
  do {
    KILN_MULTISTAGE_WAIT(STAGES);
    KILN_FOR (slice, SLICES) {
      fragments ahead;
      KILN_FOR (j, MMAS_N)
        ahead.b[j] = read_fragment(shared + ring.read, B, j, slice);
      KILN_FOR (i, MMAS_M) {
        multiply_row(&behind, i, acc);
        /* They stay together, since each switch from reads to copies costs three instructions. */
        KILN_FOR (copy, i == MMAS_M - 1 ? COPIES : 0)
          if (copy * SLICES / COPIES == slice)
            copy_one(&from, copy, shared + ring.write);
        ahead.a[i] = read_fragment(shared + ring.read, A, i, slice);
      }
      behind = ahead;
    }
    kiln_cp_async_commit();
    kiln_multistage_advance(&ring);
    advance(&from, last_tile);
  } while (from.terms > -(STAGES - 1) * TILE_K);
  KILN_FOR (i, MMAS_M)
    multiply_row(&behind, i, acc);
  /* The epilogue takes the stages, once the last zeros have reached them. */
  KILN_CP_ASYNC_WAIT(0);
  kiln_sync_shared();
}

#endif
