/* The epilogue in the accumulators' own registers, and its results' way out by TMA. Each warp
 * stores its own rows, through two buffers of its own. */
#ifndef KILN_GEMM_HOPPER_EPILOGUE_TMA_H
#define KILN_GEMM_HOPPER_EPILOGUE_TMA_H

#include "gemm/formula.h"
#include "gemm/hopper/consumer.h"

enum {
  D_SIZE = sizeof(d_t),
  PAIR_WORDS = D_SIZE < 4 ? 1 : 2,
  CHUNK_PAIRS = CHUNK_ACCUMULATORS / 2,
  CHUNK_WORDS = CHUNK_PAIRS * PAIR_WORDS,
  ROW_BYTES = CHUNK * D_SIZE
};

/* A tile that is rounded but not yet stored. */
typedef struct results {
  uint32_t words[CHUNKS][CHUNK_WORDS];
  kiln_tma_box corner;
  int stored; /* chunks */
  int buffer;
} results;

/* This thread's first element in each of its two rows of a wgmma. A row past the edge reads the
 * last one, and TMA drops its results. */
typedef struct pair_source {
  const d_t *row[2];
  int columns_left;
} pair_source;

static inline pair_source pairs_of(const gemm_data *data, int role, const block_tile *of, int top) {
  const gemm_tensor *tensor = &data->tensor[role];
  const int column = of->start[AXIS_N] + column_of(0);
  pair_source source = {.columns_left = (int)data->size[AXIS_N] - column};
  KILN_FOR (h, 2) {
    const int row = kiln_min(of->start[AXIS_M] + top + row_of(2 * h), (int)data->size[AXIS_M] - 1);
    source.row[h] = (const d_t *)tensor->data + offset_at(tensor, &of->work.batch, row, 0) + column;
  }
  return source;
}

static inline void load_pair(const pair_source *from, int pair, float values[2]) {
  kiln_vector bits = {0};
  if (pair / 2 * 8 < from->columns_left)
    bits = kiln_vector_load(from->row[pair % 2] + pair / 2 * 8, 2 * D_SIZE);
  kiln_vector_decode(D_TYPE, bits, values, 2);
}

KILN_GLUE void scale_rows(const gemm_data *data, const block_tile *of, int top, acc_t *acc) {
  if (data->scalar[KILN_GEMM_ALPHA].f32 != 1)
    KILN_FOR (i, MMA_ACCUMULATORS)
      acc[i] = (acc_t)times_alpha_f32(data->scalar, (float)acc[i]);
  if (!data->tensor[C].data)
    return;
  const pair_source source = pairs_of(data, C, of, top);
  KILN_FOR (pair, MMA_ACCUMULATORS / 2) {
    float c[2];
    load_pair(&source, pair, c);
    KILN_FOR (i, 2)
      acc[2 * pair + i] = (acc_t)plus_beta_c_f32(data->scalar, (float)acc[2 * pair + i], c[i]);
  }
}

KILN_GLUE void round_rows(const gemm_data *data, const block_tile *of, int top, const acc_t *acc,
                          uint32_t words[MMA_CHUNKS][CHUNK_WORDS]) {
  pair_source sources[INPUTS];
  KILN_FOR (t, EXTRA_INPUTS)
    sources[t] = pairs_of(data, KILN_GEMM_OPERAND + t, of, top);
  KILN_FOR (pair, MMA_ACCUMULATORS / 2) {
    float others[INPUTS][2], values[2];
    KILN_FOR (t, EXTRA_INPUTS)
      load_pair(&sources[t], pair, others[t]);
    KILN_FOR (i, 2) {
      float in[INPUTS] = {(float)acc[2 * pair + i]};
      KILN_FOR (t, EXTRA_INPUTS)
        in[1 + t] = others[t][i];
      values[i] = epilogue_f32(data->scalar, in);
    }
    const kiln_vector rounded = kiln_vector_encode(D_TYPE, values, 2);
    KILN_FOR (i, PAIR_WORDS)
      words[pair / CHUNK_PAIRS][pair % CHUNK_PAIRS * PAIR_WORDS + i] = rounded[i];
  }
}

KILN_GLUE void round_tile(const hopper_args *args, const block_tile *of, int warp, accumulators acc,
                          results *to) {
  const gemm_data *data = &args->gemm.data;
  KILN_FOR (m, MMAS_M) {
    scale_rows(data, of, top_row(warp, m), acc[m]);
    round_rows(data, of, top_row(warp, m), acc[m], &to->words[m * MMA_CHUNKS]);
  }
  const gemm_batch *batch = &of->work.batch;
  to->corner = (kiln_tma_box){
      .map = KILN_TMA_MAPS(run) + D,
      .at = {of->start[AXIS_N], of->start[AXIS_M], batch->at[0], outer_batch(args, D, batch)}};
  to->stored = top_row(warp, 0) < TILE_M ? 0 : CHUNKS;
}

/* The buffer has TMA's swizzle, which is as wide as a row. */
static inline void write_chunk(char *buffer, const uint32_t words[CHUNK_WORDS]) {
  const kiln_shared_tile bytes = {{16, ROW_BYTES}, 1, kiln_swizzle_for(ROW_BYTES, 1)};
  const int lane = kiln_lane();
  KILN_FOR (i, D_SIZE == 2 ? CHUNK_WORDS / 4 : CHUNK_WORDS / 2) {
    if (D_SIZE == 2)
      kiln_stmatrix(kiln_shared_address(buffer) +
                        kiln_shared_offset(bytes, lane % 16, 32 * i + lane / 16 * 16),
                    &words[4 * i], false);
    else
      kiln_vector_store(buffer +
                            kiln_shared_offset(bytes, row_of(2 * i), column_of(2 * i) * D_SIZE),
                        8, (kiln_vector){words[2 * i], words[2 * i + 1]});
  }
}

KILN_GLUE void store_next_chunk(results *from, char *shared, int warp) {
  const int chunk = from->stored++;
  from->buffer ^= WARP_BYTES / 2;
  char *buffer = shared + EPILOGUE_AT + warp * WARP_BYTES + from->buffer;
  if (kiln_lane() == 0)
    KILN_TMA_STORE_WAIT(1);
  kiln_sync_warp();
  KILN_FOR (c, CHUNKS)
    if (c == chunk)
      write_chunk(buffer, from->words[c]);
  kiln_fence_proxy_async();
  kiln_sync_warp();
  kiln_tma_box to = from->corner;
  to.rank = MAP_RANK;
  to.at[0] += chunk % MMA_CHUNKS * CHUNK;
  to.at[1] += top_row(warp, chunk / MMA_CHUNKS);
  if (kiln_lane() == 0) {
    kiln_tma_store(to, kiln_shared_address(buffer));
    kiln_tma_store_commit();
  }
  /* The lanes meet here. Or else LLVM may update `stored` on each side of that branch, after which
   * ptxas takes the whole main loop for divergent, and keeps nothing in uniform registers. */
  KILN_PTX("" ::);
}

KILN_GLUE void store_other_chunks(results *from, char *shared, int warp) {
  KILN_FOR (c, CHUNKS)
    if (from->stored == c)
      store_next_chunk(from, shared, warp);
}

#endif
