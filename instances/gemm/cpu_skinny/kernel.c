/* A few packed rows of a, times a long b that is read once, in place. */
#include "gemm/cpu/args.h"
#include "gemm/places.h"

#include "gemm/cpu/epilogue.h"
#include "gemm/cpu/micro.h"

enum { PANEL_BYTES = PANEL * sizeof(type_t), VECTOR_BYTES = LANES * sizeof(type_t) };

/* One block along K, of all the region's rows and columns. */
typedef struct block {
  const sum_t *a;
  lines b; /* they run along its contiguous axis */
  sum_t *sums;
  int64_t a_pitch, sums_pitch, rows;
} block;

static inline vector widen(const type_t *from) {
  typedef type_t narrow __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
  typedef uint32_t words __attribute__((vector_size(4 * LANES)));
  const narrow loaded = *(const narrow *)from;
  if (TYPE != KILN_F16 && TYPE != KILN_BF16)
    return __builtin_convertvector(loaded, vector);
  const words shifted = __builtin_convertvector(loaded, words) << 16;
  vector wide;
  KILN_FOR (i, LANES)
    wide[i] =
        (sum_t)(TYPE == KILN_F16 ? kiln_widen_f16((uint16_t)loaded[i]) : kiln_as_f32(shifted[i]));
  return wide;
}

/* Runs the next statement with `known` as a constant that equals `rows`. */
#define WITH_ROWS(known, rows)                                                                     \
  KILN_FOR (known##_less, MICRO_ROWS)                                                              \
    for (int known = known##_less + 1, due = (known) == (rows); due; due = 0)

/* `depth` lines of one panel of b, each scaled by an element of each of the rows. */
KILN_GLUE void add_lines(const block *of, int rows, const sum_t *first, const type_t *b,
                         int64_t stride, int64_t depth, vector *to) {
  const int64_t pitch = of->sums_pitch / LANES;
  const sum_t *a[MICRO_ROWS];
  tile sums;
  EACH_IN_TILE (i, v, rows, MICRO_VECTORS) {
    a[i] = first + i * of->a_pitch;
    sums.at[i][v] = to[i * pitch + v];
  }
  _Pragma("clang loop unroll_count(2)") for (int64_t k = 0; k < depth; k++) {
    vector line[MICRO_VECTORS];
    KILN_FOR (v, MICRO_VECTORS)
      line[v] = widen(b + k * stride + v * LANES);
    add_outer_product(&sums, rows, MICRO_VECTORS, a, k, line);
  }
  EACH_IN_TILE (i, v, rows, MICRO_VECTORS)
    to[i * pitch + v] = sums.at[i][v];
}

/* For a b that is contiguous along N. A few lines at a time stream past all the sums. */
static void multiply_along_n(const block *of) {
  type_t edge[LINES][PANEL] = {{0}};
  for (int64_t k = 0; k < of->b.count; k += LINES) {
    const int64_t depth = kiln_min(LINES, of->b.count - k);
    for (int64_t column = 0; column < of->b.length; column += PANEL) {
      const type_t *b = (const type_t *)of->b.first + k * of->b.stride + column;
      int64_t stride = of->b.stride;
      KILN_FOR (line, LINES)
        KILN_FOR (i, (PANEL_BYTES + KILN_CACHE_LINE - 1) / KILN_CACHE_LINE)
          kiln_prefetch(b, (LINES + line) * stride * (int64_t)sizeof *b + i * KILN_CACHE_LINE);
      if (column + PANEL > of->b.length) {
        for (int64_t line = 0; line < depth; line++)
          __builtin_memcpy(edge[line], b + line * stride,
                           (size_t)(of->b.length - column) * sizeof *b);
        b = edge[0];
        stride = PANEL;
      }
      for (int64_t row = 0; row < of->rows; row += MICRO_ROWS)
        WITH_ROWS (rows, kiln_min(MICRO_ROWS, of->rows - row))
          add_lines(of, rows, of->a + row * of->a_pitch + k, b, stride, depth,
                    (vector *)(of->sums + row * of->sums_pitch + column));
    }
  }
}

KILN_GLUE void add_vectors(tile *sums, int rows, const sum_t *a, int64_t pitch,
                           const type_t *const *b, int64_t k) {
  EACH_IN_TILE (i, v, rows, MICRO_VECTORS)
    sums->at[i][v] += *(const vector *)(a + i * pitch) * widen(b[v] + k);
}

static inline sum_t total_of(vector lanes) {
  KILN_FOR (halving, 4)
    KILN_FOR (i, LANES / 2)
      if (i < LANES >> (halving + 1))
        lanes[i] += lanes[i + (LANES >> (halving + 1))];
  return lanes[0];
}

/* Dot products of some rows with a few lines of b. Packing has padded the rows with zeros. */
KILN_GLUE void add_dots(const block *of, int rows, int64_t row, int64_t column) {
  const sum_t *a = of->a + row * of->a_pitch;
  const type_t *b[MICRO_VECTORS];
  KILN_FOR (v, MICRO_VECTORS)
    b[v] = (const type_t *)of->b.first + kiln_min(column + v, of->b.count - 1) * of->b.stride;
  const int64_t ahead = row == 0 ? MICRO_VECTORS * of->b.stride * (int64_t)sizeof(type_t) : 0;
  tile sums = {0};
  int64_t k = 0;
  KILN_NO_UNROLL
  for (; k + LANES <= of->b.length; k += LANES) {
    KILN_FOR (v, MICRO_VECTORS)
      kiln_prefetch(b[v] + k, ahead);
    add_vectors(&sums, rows, a + k, of->a_pitch, b, k);
  }
  if (k < of->b.length) {
    type_t edge[MICRO_VECTORS][LANES] = {{0}};
    KILN_FOR (v, MICRO_VECTORS) {
      for (int64_t i = 0; k + i < of->b.length; i++)
        edge[v][i] = b[v][k + i];
      b[v] = edge[v];
    }
    add_vectors(&sums, rows, a + k, of->a_pitch, b, 0);
  }
  EACH_IN_TILE (i, v, rows, MICRO_VECTORS)
    of->sums[(row + i) * of->sums_pitch + column + v] += total_of(sums.at[i][v]);
}

static void multiply_along_k(const block *of) {
  for (int64_t column = 0; column < of->b.count; column += MICRO_VECTORS)
    for (int64_t row = 0; row < of->rows; row += MICRO_ROWS)
      WITH_ROWS (rows, kiln_min(MICRO_ROWS, of->rows - row))
        add_dots(of, rows, row, column);
}

KILN_CPU_KERNEL(run, cpu_args) {
  const gemm_data *data = &args->data;
  char *scratch = scratch_of(args, team), *sums = scratch + args->sums_at;
  const int64_t a_pitch = args->depth + SKEW, pitch = args->width + SKEW;
  const kiln_span mine = kiln_team_part(team, args->items);
  for (int64_t item = mine.begin; item < mine.end; item++) {
    const region at = region_at(args, item);
    __builtin_memset(sums, 0, (size_t)(at.size[AXIS_M] * pitch) * sizeof(sum_t));
    for (int64_t k = 0; k < data->k; k += args->depth) {
      const int64_t depth = kiln_min(args->depth, data->k - k);
      const lines a = factor_lines(data, &at.batch, A, at.start[A], at.size[A], k, depth);
      const lines b = factor_lines(data, &at.batch, B, at.start[B], at.size[B], k, depth);
      KILN_FRAME(gemm_pack)(&(packing){scratch, SUM_TYPE, a_pitch, a_pitch, a_pitch}, &a);
      (B_VECTOR_DIM_IS_K ? multiply_along_k : multiply_along_n)(
          &(block){(const sum_t *)scratch, B_VECTOR_DIM_IS_K ? b : turned(b), (sum_t *)sums,
                   a_pitch, pitch, a.count});
    }
    KILN_FRAME(gemm_finish)(args, finish, &at, sums, pitch);
  }
}
