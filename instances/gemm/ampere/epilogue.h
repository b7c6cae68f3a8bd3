/* Each warp passes its accumulators through shared memory of its own, a band of 16 rows at a time,
 * so that stores are wide and no warp waits for another. */
#ifndef KILN_GEMM_AMPERE_EPILOGUE_H
#define KILN_GEMM_AMPERE_EPILOGUE_H

#include "gemm/ampere/stage.h"
#include "gemm/gpu/split_k.h"

enum { BAND_COLUMNS = MMAS_N * KILN_MMA_SIDE, BAND_PITCH = BAND_COLUMNS + 8 };
enum { LANE_VECTORS = KILN_MMA_SIDE * BAND_COLUMNS / (D_VECTOR * KILN_WAVE) };

/* A lane reads 8 sums in two halves, so half of the lanes that read together find theirs swapped.
 */
static inline int band_offset(int row, int column) {
  return row * BAND_PITCH + (column ^ (D_VECTOR == 8 ? column >> 3 & 4 : 0));
}

KILN_GLUE void write_band(const totals acc, int i, int lane, acc_t *band) {
  KILN_FOR (j, MMAS_N)
    KILN_FOR (pair, KILN_MMA_LANE_ACCUMULATORS / 2) {
      const int row = kiln_mma_row(TYPE, lane, 2 * pair);
      const int column = j * KILN_MMA_SIDE + kiln_mma_column(lane, 2 * pair);
      store_accumulators(band + band_offset(row, column), &acc[i][j].at[2 * pair], 2);
    }
}

/* Where a lane's vector is: in its warp's band, and in d. */
typedef struct band_vector {
  int down, across;
  kiln_index row, column;
} band_vector;

KILN_GLUE band_vector vector_of(const work_tile *work, int thread, int band, int vector) {
  const int warp = thread / KILN_WAVE, first = (vector * KILN_WAVE + thread % KILN_WAVE) * D_VECTOR;
  const int down = (int)kiln_div(first, BAND_COLUMNS), across = first - down * BAND_COLUMNS;
  return (band_vector){down, across,
                       work->tile[AXIS_M] * TILE_M + warp_start(AXIS_M, warp) +
                           band * KILN_MMA_SIDE + down,
                       work->tile[AXIS_N] * TILE_N + warp_start(AXIS_N, warp) + across};
}

KILN_GLUE void read_vector(const acc_t *band, band_vector at, acc_t sums[D_VECTOR]) {
  KILN_FOR (half, D_VECTOR / 4)
    load_accumulators(sums + 4 * half, band + band_offset(at.down, at.across + 4 * half), 4);
}

/* In most problems, d and all that the epilogue reads have one type, and take whole vectors. */
static inline bool is_simple(const gemm_data *data) {
  const gemm_tensor *c = &data->tensor[C];
  bool simple = !SPLIT && sizeof(d_t) * D_VECTOR == 16 && !data->atomic &&
                data->tensor[D].vectorised &&
                kiln_mod((kiln_index)data->size[AXIS_N], D_VECTOR) == 0 &&
                (!c->data || (c->vectorised && c->type == D_TYPE));
  KILN_FOR (t, EXTRA_INPUTS) {
    const gemm_tensor *input = &data->tensor[KILN_GEMM_OPERAND + t];
    simple = simple && input->vectorised && input->type == D_TYPE;
  }
  return simple;
}

KILN_GLUE kiln_vector load_simply(const gemm_data *data, result_locator *locate, int role,
                                  const vector_coord *at, bool valid) {
  return kiln_vector_load(
      valid ? address_of(data, locate, role, sizeof(d_t), at) : data->tensor[role].data, 16);
}

/* finish_vector for AT_ONCE of a lane's vectors. With no branch between them, their loads overlap.
 */
KILN_GLUE void store_simply(const gemm_data *data, result_locator *locate, const work_tile *work,
                            int thread, int number, int first, const acc_t *band) {
  const kiln_index rows = (kiln_index)data->size[AXIS_M], columns = (kiln_index)data->size[AXIS_N];
  vector_coord at[AT_ONCE];
  bool valid[AT_ONCE];
  kiln_vector inputs[AT_ONCE][INPUTS];
  compute_t values[AT_ONCE][D_VECTOR];
  KILN_FOR (v, AT_ONCE) {
    const band_vector place = vector_of(work, thread, number, first + v);
    at[v] = (vector_coord){work->batch, kiln_min(place.row, rows - 1),
                           kiln_min(place.column, columns - D_VECTOR), D_VECTOR};
    valid[v] = (place.row < rows) & (place.column < columns) &
               locate(data, D, &work->batch, at[v].row, at[v].column, &(int64_t){0});
    KILN_FOR (t, EXTRA_INPUTS)
      inputs[v][1 + t] = load_simply(data, locate, KILN_GEMM_OPERAND + t, &at[v], valid[v]);
    acc_t sums[D_VECTOR];
    read_vector(band, place, sums);
    KILN_FOR (i, D_VECTOR)
      values[v][i] = KILN_TYPED(times_alpha, compute_t)(data->scalar, (compute_t)sums[i]);
  }
  if (data->tensor[C].data) {
    KILN_FOR (v, AT_ONCE)
      inputs[v][0] = load_simply(data, locate, C, &at[v], valid[v]);
    KILN_FOR (v, AT_ONCE) {
      compute_t c[D_VECTOR];
      kiln_vector_decode(D_TYPE, inputs[v][0], c, D_VECTOR);
      KILN_FOR (i, D_VECTOR)
        values[v][i] = KILN_TYPED(plus_beta_c, compute_t)(data->scalar, values[v][i], c[i]);
    }
  }
  KILN_FOR (v, AT_ONCE) {
    compute_t others[INPUTS][D_VECTOR];
    KILN_FOR (t, EXTRA_INPUTS)
      kiln_vector_decode(D_TYPE, inputs[v][1 + t], others[1 + t], D_VECTOR);
    KILN_FOR (i, D_VECTOR) {
      compute_t in[INPUTS] = {values[v][i]};
      KILN_FOR (t, EXTRA_INPUTS)
        in[1 + t] = others[1 + t][i];
      values[v][i] = KILN_TYPED(epilogue, compute_t)(data->scalar, in);
    }
    kiln_store_if(valid[v], address_of(data, locate, D, sizeof(d_t), &at[v]),
                  kiln_vector_encode(D_TYPE, values[v], D_VECTOR));
  }
}

KILN_GLUE void store_any(const gemm_args *args, result_locator *locate, const work_tile *work,
                         band_vector place, const acc_t *band) {
  acc_t sums[D_VECTOR];
  read_vector(band, place, sums);
  store_vector(args, locate, work, place.row, place.column, sums);
}

/* The bands are a loop, so that the epilogue is compiled once. */
KILN_GLUE void store_tile(const gemm_args *args, result_locator *locate, const work_tile *work,
                          char *shared, const totals acc) {
  const int thread = fresh_thread();
  acc_t *band = (acc_t *)shared + thread / KILN_WAVE * KILN_MMA_SIDE * BAND_PITCH;
  const bool simple = is_simple(&args->data);
  KILN_NO_UNROLL
  for (int number = 0; number < MMAS_M; number++) {
    KILN_FOR (i, MMAS_M)
      if (i == number)
        write_band(acc, i, thread % KILN_WAVE, band);
    kiln_sync_warp();
    KILN_NO_UNROLL
    /* NOLINTNEXTLINE(bugprone-branch-clone): AT_ONCE may be 1 */
    for (int vector = 0; vector < LANE_VECTORS; vector += simple ? AT_ONCE : 1) {
      if (simple)
        store_simply(&args->data, locate, work, thread, number, vector, band);
      else
        store_any(args, locate, work, vector_of(work, thread, number, vector), band);
    }
    kiln_sync_warp();
  }
  kiln_sync_shared();
}

#endif
