/* Sums go through shared memory into runs, which take any epilogue's strides and any store. */
#ifndef KILN_GEMM_HOPPER_STORE_DIRECT_H
#define KILN_GEMM_HOPPER_STORE_DIRECT_H

#include "gemm/gpu/output.h"
#include "gemm/hopper/consumer.h"

/* The padding puts the rows of half a warp's pairs in different banks. */
enum { CHUNK_PITCH = CHUNK + 8, TILE_PITCH = TILE_N + 8 };

KILN_GLUE void write_sums(sum_t *rows, int pitch, int height, const sum_t *sums, int count) {
  KILN_FOR (pair, count / 2)
    if (height >= 16 || pair % 2 == 0)
      store_sums(rows + sum_row(2 * pair) * pitch + sum_column(2 * pair), sums + 2 * pair, 2);
}

/* Each warp by itself, a chunk at a time. */
KILN_GLUE void emit_tile(const gemm_args *args, const task *of, char *shared, int warp,
                         sum_t sums[SLABS][SLAB_SUMS]) {
  enum { ROW_RUNS = CHUNK / RUN, HEIGHT = TILE_M < 16 ? TILE_M : 16 };
  sum_t *rows = (sum_t *)(shared + RESULTS_AT + warp * WARP_BYTES);
  KILN_NO_UNROLL
  for (int chunk = 0; chunk < CHUNKS && top_row(warp, 0) < TILE_M; chunk++) {
    sync_warp();
    KILN_FOR (c, CHUNKS)
      if (c == chunk)
        write_sums(rows, CHUNK_PITCH, HEIGHT, &sums[c / SLAB_CHUNKS][c % SLAB_CHUNKS * CHUNK_SUMS],
                   CHUNK_SUMS);
    sync_warp();
    const int top = of->start[AXIS_M] + top_row(warp, chunk / SLAB_CHUNKS);
    const int column = lane_of() % ROW_RUNS * RUN;
    KILN_NO_UNROLL
    for (int row = lane_of() / ROW_RUNS; row < HEIGHT; row += 32 / ROW_RUNS) {
      sum_t run[RUN];
      load_sums(run, rows + row * CHUNK_PITCH + column, RUN);
      emit(args, &of->job, top + row, of->start[AXIS_N] + chunk % SLAB_CHUNKS * CHUNK + column,
           run);
    }
  }
}

/* For a cluster along K, into the stages, which its only task has finished with. */
KILN_GLUE void share_tile(char *shared, int warp, sum_t sums[SLABS][SLAB_SUMS]) {
  sync_first_threads(32 * CONSUMER_WARPS);
  KILN_FOR (slab, SLABS)
    if (top_row(warp, slab) < TILE_M)
      write_sums((sum_t *)shared + top_row(warp, slab) * TILE_PITCH, TILE_PITCH, TILE_M, sums[slab],
                 SLAB_SUMS);
}

/* Each block adds up a share of the tile from all of them, in the order of K. */
static inline void emit_shared_tile(const gemm_args *args, uint32_t shared) {
  enum { ROW_RUNS = TILE_N / RUN, SHARE = (TILE_M * ROW_RUNS + CLUSTER_K - 1) / CLUSTER_K };
  const task of = task_at(args, first_task());
  const int first = cluster_rank() / SHARERS * SHARE;
  sync_cluster(true);
  KILN_NO_UNROLL
  for (int i = first + kiln_thread(); i < kiln_min(first + SHARE, TILE_M * ROW_RUNS);
       i += KILN_THREADS) {
    const int row = (int)kiln_div(i, ROW_RUNS), column = (int)kiln_mod(i, ROW_RUNS) * RUN;
    const uint32_t address = shared + (row * TILE_PITCH + column) * sizeof(sum_t);
    sum_t run[RUN] = {0};
    KILN_FOR (k, CLUSTER_K) {
      const sums_vector part = {
          load_from_cluster(in_block(address, k * SHARERS + cluster_rank() % SHARERS))};
      KILN_FOR (j, RUN)
        run[j] += part.at[j];
    }
    emit(args, &of.job, of.start[AXIS_M] + row, of.start[AXIS_N] + column, run);
  }
  /* The block must outlive the others' reads. */
  sync_cluster(false);
}

#endif
