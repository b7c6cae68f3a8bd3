/* A few packed rows of a, times a long b that is read once, in place. */
#include "gemm/cpu/epilogue.h"
#include "gemm/cpu/micro.h"

enum { LANES = KILN_VECTOR_BYTES / sizeof(sum_t), PANEL = MICRO_VECTORS * LANES };

/* One block along K, of all the region's rows and columns. */
typedef struct block {
  const sum_t *a;
  matrix_view b; /* its rows are contiguous */
  sum_t *acc;
  int64_t a_pitch, acc_pitch, rows;
} block;

/* A vector's worth of b, in the accumulators' type. */
static inline kiln_simd widen(const type_t *from) {
  typedef type_t narrow __attribute__((vector_size(LANES * sizeof(type_t)), aligned(1), may_alias));
  typedef uint32_t words __attribute__((vector_size(4 * LANES)));
  typedef sum_t wide __attribute__((vector_size(KILN_VECTOR_BYTES)));
  const narrow loaded = *(const narrow *)from;
  if (TYPE == SUM_TYPE || kiln_type_is_integer(TYPE))
    return (kiln_simd) __builtin_convertvector(loaded, wide);
  /* The compiler would shift a bf16 before it widens it, which takes more instructions. */
  const words shifted = __builtin_convertvector(loaded, words) << 16;
  wide result;
  KILN_FOR (i, LANES)
    result[i] = (sum_t)(TYPE == KILN_BF16 ? kiln_as_f32(shifted[i])
                                          : kiln_decode_f32(TYPE, (uint64_t)loaded[i]));
  return (kiln_simd)result;
}

/* Runs the next statement with `shape` as a constant: the micro-tile, cut to `count` rows. */
#define WITH_ROWS(shape, count)                                                                    \
  KILN_FOR (shape##_last, MICRO_ROWS)                                                              \
    for (micro_shape shape = {SUM_TYPE, shape##_last + 1, MICRO_VECTORS},                          \
                     shape##_due = {.rows = (shape).rows == (count)};                              \
         shape##_due.rows; shape##_due.rows = 0)

/* Adds the outer products of `depth` columns of a with as many rows of one panel of b. */
KILN_GLUE void add_outer_products(const block *of, micro_shape shape, const sum_t *first,
                                  const type_t *b, int64_t stride, int64_t depth, kiln_simd *to) {
  const int64_t pitch = of->acc_pitch / LANES;
  const void *a[MICRO_ROWS];
  micro_tile tile;
  EACH_ACCUMULATOR (i, v, shape) {
    a[i] = first + i * of->a_pitch;
    *accumulator(&tile, shape, i, v) = to[i * pitch + v];
  }
  KILN_PRAGMA(clang loop unroll_count(2))
  for (int64_t k = 0; k < depth; k++) {
    kiln_simd row[MICRO_VECTORS];
    KILN_FOR (v, MICRO_VECTORS)
      row[v] = widen(b + k * stride + v * LANES);
    add_outer_product(&tile, shape, a, k, row);
  }
  EACH_ACCUMULATOR (i, v, shape)
    to[i * pitch + v] = *accumulator(&tile, shape, i, v);
}

/* For a b that is contiguous along N. LINES of its rows at a time stream past the accumulators. */
static void multiply_along_n(const block *of) {
  enum { PANEL_BYTES = PANEL * sizeof(type_t) };
  type_t edge[LINES][PANEL] = {{0}};
  for (int64_t k = 0; k < of->b.rows; k += LINES) {
    const int64_t depth = kiln_min(LINES, of->b.rows - k);
    for (int64_t column = 0; column < of->b.columns; column += PANEL) {
      const type_t *b = (const type_t *)of->b.first + k * of->b.row_stride + column;
      int64_t stride = of->b.row_stride;
      KILN_FOR (line, LINES)
        KILN_FOR (i, (PANEL_BYTES + KILN_CACHE_LINE - 1) / KILN_CACHE_LINE)
          kiln_prefetch(b, (LINES + line) * stride * (int64_t)sizeof *b + i * KILN_CACHE_LINE);
      if (column + PANEL > of->b.columns) {
        for (int64_t line = 0; line < depth; line++)
          __builtin_memcpy(edge[line], b + line * stride,
                           (size_t)(of->b.columns - column) * sizeof *b);
        b = edge[0];
        stride = PANEL;
      }
      for (int64_t row = 0; row < of->rows; row += MICRO_ROWS)
        WITH_ROWS (shape, kiln_min(MICRO_ROWS, of->rows - row))
          add_outer_products(of, shape, of->a + row * of->a_pitch + k, b, stride, depth,
                             (kiln_simd *)(of->acc + row * of->acc_pitch + column));
    }
  }
}

KILN_GLUE void add_lanewise(micro_tile *tile, micro_shape shape, const sum_t *a, int64_t pitch,
                            const type_t *const *b, int64_t k) {
  EACH_ACCUMULATOR (i, v, shape) {
    kiln_simd *acc = accumulator(tile, shape, i, v);
    *acc = kiln_simd_fma(SUM_TYPE, *(const kiln_simd *)(a + i * pitch), widen(b[v] + k), *acc);
  }
}

/* Dot products of some rows of a with a few columns of b. Packing has padded a with zeros. */
KILN_GLUE void add_dot_products(const block *of, micro_shape shape, int64_t row, int64_t column) {
  const sum_t *a = of->a + row * of->a_pitch;
  const type_t *b[MICRO_VECTORS];
  KILN_FOR (v, MICRO_VECTORS)
    b[v] = (const type_t *)of->b.first + kiln_min(column + v, of->b.rows - 1) * of->b.row_stride;
  const int64_t ahead = row == 0 ? MICRO_VECTORS * of->b.row_stride * (int64_t)sizeof(type_t) : 0;
  micro_tile tile;
  EACH_ACCUMULATOR (i, v, shape)
    *accumulator(&tile, shape, i, v) = (kiln_simd){0};
  int64_t k = 0;
  KILN_NO_UNROLL
  for (; k + LANES <= of->b.columns; k += LANES) {
    KILN_FOR (v, MICRO_VECTORS)
      kiln_prefetch(b[v] + k, ahead);
    add_lanewise(&tile, shape, a + k, of->a_pitch, b, k);
  }
  if (k < of->b.columns) {
    type_t edge[MICRO_VECTORS][LANES] = {{0}};
    KILN_FOR (v, MICRO_VECTORS) {
      for (int64_t i = 0; k + i < of->b.columns; i++)
        edge[v][i] = b[v][k + i];
      b[v] = edge[v];
    }
    add_lanewise(&tile, shape, a + k, of->a_pitch, b, 0);
  }
  EACH_ACCUMULATOR (i, v, shape) {
    const kiln_simd sum = kiln_simd_reduce_add(SUM_TYPE, *accumulator(&tile, shape, i, v));
    of->acc[(row + i) * of->acc_pitch + column + v] += *(const sum_t *)&sum;
  }
}

static void multiply_along_k(const block *of) {
  for (int64_t column = 0; column < of->b.rows; column += MICRO_VECTORS)
    for (int64_t row = 0; row < of->rows; row += MICRO_ROWS)
      WITH_ROWS (shape, kiln_min(MICRO_ROWS, of->rows - row))
        add_dot_products(of, shape, row, column);
}

static void run_product(const void *untyped, const kiln_team *team) {
  const cpu_args *args = untyped;
  const gemm_data *data = &args->data;
  char *scratch = scratch_of(args, team), *acc = scratch + args->acc_at;
  const kiln_span mine = kiln_team_part(team, args->items);
  for (int64_t item = mine.begin; item < mine.end; item++) {
    const region at = region_at(args, item);
    /* With K = 0, one empty block clears the accumulators. */
    for (int64_t k = 0; k == 0 || k < data->k; k += args->block_k) {
      if (starts_run(args, k))
        __builtin_memset(acc, 0, (size_t)(at.size[AXIS_M] * args->acc_pitch) * sizeof(sum_t));
      const int64_t depth = kiln_min(args->block_k, data->k - k);
      const matrix_view b = operand_block(data, &at.batch, B, at.start[B], at.size[B], k, depth);
      pack_rows(args, &at, k, depth, scratch);
      (B_VECTOR_DIM_IS_K ? multiply_along_k : multiply_along_n)(
          &(block){(const sum_t *)scratch, B_VECTOR_DIM_IS_K ? b : transposed(b), (sum_t *)acc,
                   args->a_pitch, args->acc_pitch, at.size[A]});
      if (ends_run(args, k))
        add_run_to_totals(args, scratch, k, 0, at.size[AXIS_M], at.size[AXIS_N]);
    }
    KILN_FRAME(gemm_store)(args, NULL, epilogue_for(args), &at, acc, args->acc_pitch);
  }
}

KILN_CPU_KERNEL(run, cpu_args) {
  KILN_FRAME(gemm_run_groups)(args, team, run_product);
}
