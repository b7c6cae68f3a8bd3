/* The epilogue in the registers that hold the sums, and its results' way out by TMA. Each warp
 * stores its own rows, through two buffers of its own. */
#ifndef KILN_GEMM_HOPPER_STORE_TMA_H
#define KILN_GEMM_HOPPER_STORE_TMA_H

#include "gemm/gpu/output.h"
#include "gemm/hopper/consumer.h"

enum {
  D_SIZE = sizeof(d_t),
  PAIR_WORDS = D_SIZE < 4 ? 1 : 2,
  CHUNK_WORDS = CHUNK_SUMS / 2 * PAIR_WORDS,
  ROW_BYTES = CHUNK * D_SIZE
};

/* A tile that is rounded but not yet stored. */
typedef struct results {
  uint32_t words[CHUNKS][CHUNK_WORDS];
  box corner;
  int stored; /* chunks */
  int buffer;
} results;

/* This thread's first element in each of its two rows of a slab. A row past the edge reads the
 * last one, and TMA drops its results. */
typedef struct pair_source {
  const d_t *row[2];
  int columns_left;
} pair_source;

static inline pair_source pairs_of(const gemm_data *data, int role, const task *of, int top) {
  const gemm_tensor *tensor = &data->tensor[role];
  const int column = of->start[AXIS_N] + sum_column(0);
  pair_source source = {.columns_left = (int)data->size[AXIS_N] - column};
  KILN_FOR (h, 2) {
    const int row = kiln_min(of->start[AXIS_M] + top + sum_row(2 * h), (int)data->size[AXIS_M] - 1);
    source.row[h] = (const d_t *)tensor->data + offset_at(tensor, &of->job.batch, row, 0) + column;
  }
  return source;
}

static inline void read_pair(const pair_source *from, int pair, float values[2]) {
  kiln_vector bits = {0};
  if (pair / 2 * 8 < from->columns_left)
    bits = kiln_vector_load(from->row[pair % 2] + pair / 2 * 8, 2 * D_SIZE);
  KILN_FOR (i, 2)
    values[i] = kiln_decode_f32(D_TYPE, kiln_vector_get(bits, D_SIZE, i));
}

KILN_GLUE void scale_slab(const gemm_data *data, const task *of, int top, sum_t *sums) {
  if (data->scalar[KILN_GEMM_ALPHA].f32 != 1)
    KILN_FOR (i, SLAB_SUMS)
      sums[i] = (sum_t)times_alpha_f32(data->scalar, (float)sums[i]);
  if (!data->tensor[C].data)
    return;
  const pair_source source = pairs_of(data, C, of, top);
  KILN_FOR (pair, SLAB_SUMS / 2) {
    float c[2];
    read_pair(&source, pair, c);
    KILN_FOR (i, 2)
      sums[2 * pair + i] = (sum_t)plus_beta_c_f32(data->scalar, (float)sums[2 * pair + i], c[i]);
  }
}

KILN_GLUE void round_slab(const gemm_data *data, const task *of, int top, const sum_t *sums,
                          uint32_t words[SLAB_CHUNKS][CHUNK_WORDS]) {
  pair_source sources[INPUTS];
  KILN_FOR (t, OPERANDS)
    sources[t] = pairs_of(data, KILN_GEMM_OPERAND + t, of, top);
  KILN_FOR (pair, SLAB_SUMS / 2) {
    float others[INPUTS][2], values[2];
    KILN_FOR (t, OPERANDS)
      read_pair(&sources[t], pair, others[t]);
    KILN_FOR (i, 2) {
      float in[INPUTS] = {(float)sums[2 * pair + i]};
      KILN_FOR (t, OPERANDS)
        in[1 + t] = others[t][i];
      values[i] = epilogue_f32(data->scalar, in);
    }
    KILN_FOR (i, PAIR_WORDS)
      words[pair / (CHUNK_SUMS / 2)][pair % (CHUNK_SUMS / 2) * PAIR_WORDS + i] =
          D_SIZE == 2 ? kiln_encode_pair(D_TYPE, values[0], values[1]) : kiln_bits_f32(values[i]);
  }
}

KILN_GLUE void round_tile(const gemm_data *data, const task *of, int warp,
                          sum_t sums[SLABS][SLAB_SUMS], results *to) {
  KILN_FOR (slab, SLABS) {
    scale_slab(data, of, top_row(warp, slab), sums[slab]);
    round_slab(data, of, top_row(warp, slab), sums[slab], &to->words[slab * SLAB_CHUNKS]);
  }
  to->corner =
      (box){.map = maps_of_run() + D,
            .at = {of->start[AXIS_N], of->start[AXIS_M], of->job.batch.at[0], of->job.batch.at[1]}};
  to->stored = top_row(warp, 0) < TILE_M ? 0 : CHUNKS;
}

/* TMA's swizzle, which is as wide as a row. */
static inline int swizzled(int row, int byte) {
  const int offset = row * ROW_BYTES + byte;
  return offset ^ (offset >> 3 & (ROW_BYTES - 16));
}

static inline void write_chunk(char *buffer, const uint32_t words[CHUNK_WORDS]) {
  const int lane = lane_of();
  KILN_FOR (i, D_SIZE == 2 ? CHUNK_WORDS / 4 : CHUNK_WORDS / 2) {
    if (D_SIZE == 2)
      store_squares(kiln_shared_address(buffer) + swizzled(lane % 16, 32 * i + lane / 16 * 16),
                    &words[4 * i]);
    else
      kiln_vector_store(buffer + swizzled(sum_row(2 * i), sum_column(2 * i) * D_SIZE), 8,
                        (kiln_vector){words[2 * i], words[2 * i + 1]});
  }
}

KILN_GLUE void store_next_chunk(results *from, char *shared, int warp) {
  const int chunk = from->stored++;
  from->buffer ^= WARP_BYTES / 2;
  char *buffer = shared + RESULTS_AT + warp * WARP_BYTES + from->buffer;
  if (lane_of() == 0)
    AWAIT_STORES(1);
  sync_warp();
  KILN_FOR (c, CHUNKS)
    if (c == chunk)
      write_chunk(buffer, from->words[c]);
  publish_to_tma();
  sync_warp();
  box to = from->corner;
  to.at[0] += chunk % SLAB_CHUNKS * CHUNK;
  to.at[1] += top_row(warp, chunk / SLAB_CHUNKS);
  if (lane_of() == 0)
    store_box(to, kiln_shared_address(buffer));
}

KILN_GLUE void store_rest(results *from, char *shared, int warp) {
  KILN_FOR (c, CHUNKS)
    if (from->stored == c)
      store_next_chunk(from, shared, warp);
}

#endif
