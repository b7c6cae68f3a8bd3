/* Reads a tile of each turned input along A into shared memory, then computes and writes along B.
 */
#include "elementwise/chunk.h"
#include "kiln/device.h"

enum { A, B, PER_THREAD = TILE_A * TILE_B / BLOCK };

/* One block's work: its share of the A x B plane, and which plane of the batch. */
typedef struct block_tile {
  kiln_share share;
  kiln_tuple grid_coord;
} block_tile;

static inline bool is_turned(const sided_args *args, int t) {
  return INPUTS == 1 || args->tensor[t].access == ACCESS_TURNED;
}

static inline kiln_layout along_a(const sided_args *args, int t) {
  return kiln_layout_from(FOLD, args->a, args->tensor[t].a);
}

static inline kiln_layout along_b(const sided_args *args, int t) {
  return kiln_layout_from(FOLD, args->b, args->tensor[t].b);
}

/* The offset of the row along B at `a`. */
static inline kiln_index row_at(const sided_args *args, int t, block_tile tile, kiln_index a) {
  const kiln_layout grid = kiln_layout_from(GRID_AXES, args->grid, args->tensor[t].grid);
  return kiln_dot(grid, tile.grid_coord) + kiln_offset(along_a(args, t), a);
}

/* Where an input's element is staged. Rows that neighbouring threads will read are shifted to
 * different banks, in units that keep a vector and a word whole. */
static inline char *staged_at(char *staged, int t, kiln_index a, kiln_index b) {
  const int size = size_of(t), unit = VECTOR[t] * size > 4 ? VECTOR[t] : 4 / size;
  KILN_FOR (earlier, INPUTS)
    staged += earlier < t ? TILE_A * TILE_B * size_of(earlier) : 0;
  return staged + (b * TILE_A + (a ^ kiln_mod(kiln_div(b, CHUNK) * unit, TILE_A))) * size;
}

static inline void stage_input(const sided_args *args, int t, block_tile tile, char *staged) {
  const int width = VECTOR[t], bytes = width * size_of(t);
  const kiln_index across = kiln_min(TILE_A / width, BLOCK);
  const kiln_share mine = kiln_partition(tile.share.shape, KILN_TUPLE(across, BLOCK / across),
                                         kiln_thread(), KILN_TUPLE(width, 1));
  kiln_vector loaded[PER_THREAD];
  KILN_FOR (i, PER_THREAD / VECTOR[t]) {
    const kiln_tuple at =
        kiln_lift(tile.share, kiln_lift(mine, kiln_unpack(mine.shape, i * width)));
    const kiln_index offset =
        row_at(args, t, tile, at.at[A]) + kiln_offset(along_b(args, t), at.at[B]);
    loaded[i] = kiln_within(tile.share, at)
                    ? kiln_vector_load(address_of(&args->data, t, offset), bytes)
                    : (kiln_vector){0};
  }
  KILN_FOR (i, PER_THREAD / VECTOR[t]) {
    const kiln_tuple local = kiln_lift(mine, kiln_unpack(mine.shape, i * width));
    kiln_vector_store(staged_at(staged, t, local.at[A], local.at[B]), bytes, loaded[i]);
  }
}

static inline void finish_chunk(const sided_args *args, block_tile tile, char *staged,
                                kiln_tuple local, kiln_tuple at) {
  compute_t values[CHUNK][INPUTS], results[OUTPUTS][CHUNK];
  KILN_FOR (t, INPUTS) {
    const elementwise_access access = args->tensor[t].access;
    if (is_turned(args, t)) {
      const char *first = staged_at(staged, t, local.at[A], local.at[B]);
      KILN_FOR (i, CHUNK)
        values[i][t] = decode(TYPE[t], kiln_load_bits(first, size_of(t), (int64_t)i * TILE_A));
    } else {
      const kiln_index row = row_at(args, t, tile, at.at[A]);
      decode_chunk(t, access, load_chunk(&args->data, t, access, along_b(args, t), row, at.at[B]),
                   values);
    }
  }
  apply_to_chunk(&args->data, values, results);
  KILN_FOR (o, OUTPUTS)
    store_chunk(&args->data, INPUTS + o, results[o], along_b(args, INPUTS + o),
                row_at(args, INPUTS + o, tile, at.at[A]), at.at[B]);
}

static inline void finish_tile(const sided_args *args, block_tile tile, char *staged) {
  /* Threads run along B first here, so the partition's axes are swapped. */
  const kiln_index across = kiln_min(TILE_B / CHUNK, BLOCK);
  const kiln_share mine =
      kiln_partition(KILN_TUPLE(TILE_B, TILE_A), KILN_TUPLE(across, BLOCK / across), kiln_thread(),
                     KILN_TUPLE(CHUNK, 1));
  KILN_FOR (i, PER_THREAD / CHUNK) {
    const kiln_tuple b_a = kiln_lift(mine, kiln_unpack(mine.shape, (kiln_index)i * CHUNK));
    const kiln_tuple local = KILN_TUPLE(b_a.at[1], b_a.at[0]), at = kiln_lift(tile.share, local);
    if (kiln_within(tile.share, at))
      finish_chunk(args, tile, staged, local, at);
  }
}

KILN_KERNEL(run, sided_args) {
  KILN_SHARED(char, staged, STAGED_BYTES);
  const kiln_tuple plane = KILN_TUPLE((kiln_index)args->size_a, (kiln_index)args->size_b);
  KILN_NO_UNROLL
  for (kiln_index id = kiln_block(); id < (kiln_index)args->tiles; id += kiln_blocks()) {
    const kiln_tuple coord = kiln_coord(kiln_layout_from(GRID_AXES, args->grid, NULL), id);
    const kiln_tuple block = KILN_TUPLE(coord.at[1], coord.at[0]);
    const block_tile tile = {kiln_tile(plane, KILN_TUPLE(TILE_A, TILE_B), block, KILN_PACKED),
                             coord};
    if (id != kiln_block())
      kiln_sync();
    KILN_FOR (t, INPUTS)
      if (is_turned(args, t))
        stage_input(args, t, tile, staged);
    kiln_sync();
    finish_tile(args, tile, staged);
  }
}
