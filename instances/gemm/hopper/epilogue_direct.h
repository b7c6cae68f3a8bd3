/* The accumulators go through shared memory into vectors, which take any strides and any store. */
#ifndef KILN_GEMM_HOPPER_EPILOGUE_DIRECT_H
#define KILN_GEMM_HOPPER_EPILOGUE_DIRECT_H

#include "gemm/hopper/consumer.h"

/* The padding puts the rows of half a warp's pairs in different banks. */
enum { CHUNK_PITCH = CHUNK + 8, TILE_PITCH = TILE_N + 8 };

KILN_GLUE void write_rows(acc_t *rows, int pitch, int height, const acc_t *acc, int count) {
  KILN_FOR (pair, count / 2)
    if (height >= 16 || pair % 2 == 0)
      store_accumulators(rows + row_of(2 * pair) * pitch + column_of(2 * pair), acc + 2 * pair, 2);
}

/* Each warp by itself, a chunk at a time. */
KILN_GLUE void store_direct(const hopper_args *args, const hopper_op *op, const block_tile *of,
                            char *shared, int warp, accumulators acc) {
  enum { ROW_VECTORS = CHUNK / D_VECTOR, HEIGHT = TILE_M < 16 ? TILE_M : 16 };
  acc_t *rows = (acc_t *)(shared + EPILOGUE_AT + warp * WARP_BYTES);
  KILN_NO_UNROLL
  for (int chunk = 0; chunk < CHUNKS && top_row(warp, 0) < TILE_M; chunk++) {
    kiln_sync_warp();
    KILN_FOR (c, CHUNKS)
      if (c == chunk)
        write_rows(rows, CHUNK_PITCH, HEIGHT,
                   &acc[c / MMA_CHUNKS][c % MMA_CHUNKS * CHUNK_ACCUMULATORS], CHUNK_ACCUMULATORS);
    kiln_sync_warp();
    const int top = of->start[AXIS_M] + top_row(warp, chunk / MMA_CHUNKS);
    const int column = kiln_lane() % ROW_VECTORS * D_VECTOR;
    KILN_NO_UNROLL
    for (int row = kiln_lane() / ROW_VECTORS; row < HEIGHT; row += 32 / ROW_VECTORS) {
      acc_t vector[D_VECTOR];
      load_accumulators(vector, rows + row * CHUNK_PITCH + column, D_VECTOR);
      op->store(args, &of->work, top + row, of->start[AXIS_N] + chunk % MMA_CHUNKS * CHUNK + column,
                vector);
    }
  }
}

/* Split-K within a cluster, which has only one work tile. Its stages are free to take the sums. */
KILN_GLUE void publish_to_cluster(char *shared, int warp, accumulators acc) {
  kiln_sync_named(1, 32 * CONSUMER_WARPS);
  KILN_FOR (m, MMAS_M)
    if (top_row(warp, m) < TILE_M)
      write_rows((acc_t *)shared + top_row(warp, m) * TILE_PITCH, TILE_PITCH, TILE_M, acc[m],
                 MMA_ACCUMULATORS);
}

/* Each block adds up a part of the tile from all of them, in the order of K, and stores it. */
KILN_GLUE void reduce_cluster(const hopper_args *args, const hopper_op *op, const char *shared) {
  enum {
    ROW_VECTORS = TILE_N / D_VECTOR,
    PART = (TILE_M * ROW_VECTORS + CLUSTER_K - 1) / CLUSTER_K
  };
  const block_tile of = block_tile_at(args, op, first_work_tile());
  const int first = cluster_rank() / PEERS * PART;
  kiln_cluster_sync();
  KILN_NO_UNROLL
  for (int i = first + kiln_thread(); i < kiln_min(first + PART, TILE_M * ROW_VECTORS);
       i += KILN_THREADS) {
    const int row = (int)kiln_div(i, ROW_VECTORS),
              column = (int)kiln_mod(i, ROW_VECTORS) * D_VECTOR;
    const uint32_t address =
        kiln_shared_address(shared) + (row * TILE_PITCH + column) * sizeof(acc_t);
    acc_t vector[D_VECTOR] = {0};
    KILN_FOR (k, CLUSTER_K) {
      const acc_vector part = {kiln_cluster_load(address, k * PEERS + cluster_rank() % PEERS)};
      KILN_FOR (j, D_VECTOR)
        vector[j] += part.at[j];
    }
    op->store(args, &of.work, of.start[AXIS_M] + row, of.start[AXIS_N] + column, vector);
  }
  /* The block must outlive the others' reads. */
  kiln_cluster_sync_relaxed();
}

#endif
