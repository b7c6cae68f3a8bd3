/* A few packed rows of a, times narrow weights that are read once, in place.
 *
 * Each lane loads a word of consecutive weights, and takes them out one after the other. So the
 * lanes are a word apart along K, and a's rows are first put in that order. A zero is not
 * subtracted from each weight: it comes off the sums, times the sum of its group's activations. */
#include "gemm/cpu/epilogue.h"
#include "gemm/cpu_weights/args.h"
#include "kiln/kernel/cpu_convert.h"

enum { LANES = KILN_VECTOR_BYTES / 4, MOST_ROWS = 8 };

#define BITS kiln_type_bits(WEIGHT_TYPE)
#define PER_WORD (32 / BITS)
#define CHUNK (LANES * PER_WORD)

typedef uint32_t words __attribute__((vector_size(KILN_VECTOR_BYTES), aligned(1), may_alias));

typedef float scale_table[TABLE_GROUPS][TABLE_COLUMNS];

/* One block along K, of one column. */
typedef struct column {
  const float *a;
  int64_t a_pitch, depth;
  const char *weights;
  int64_t next_bytes; /* to the next column's */
  const float *scale;
  float *acc;
  int64_t acc_pitch;
} column;

/* Unsigned weights are only masked, within their half of the word. That leaves weight j so many
 * bits too high, which its activations make up for. */
static inline int excess_bits(int j) {
  return kiln_type_class_of(WEIGHT_TYPE) == KILN_CLASS_UNSIGNED ? BITS * j % 16 : 0;
}

KILN_GLUE kiln_simd_f32 widen(words codes, int j) {
  const words code = codes >> BITS * j & ((1U << BITS) - 1);
  if (kiln_type_class_of(WEIGHT_TYPE) == KILN_CLASS_SIGNED)
    return __builtin_convertvector((kiln_simd_i32)(codes << (32 - BITS * (j + 1))) >> (32 - BITS),
                                   kiln_simd_f32);
  if (kiln_type_is_integer(WEIGHT_TYPE))
    return __builtin_convertvector(
        (kiln_simd_i32)(codes >> (BITS * j & 16) & ((1U << BITS) - 1) << excess_bits(j)),
        kiln_simd_f32);
  if (WEIGHT_TYPE == KILN_F4E2M1) {
    /* Twice each of the eight magnitudes is a digit of this number. */
    const words doubled = 0xc8643210U >> (code << 2 & 28) & 15;
    return (kiln_simd_f32)((words)(__builtin_convertvector((kiln_simd_i32)doubled, kiln_simd_f32) *
                                   0.5F) |
                           code >> 3 << 31);
  }
  kiln_simd_f32 values;
  KILN_FOR (lane, LANES)
    values[lane] = kiln_decode_f32(WEIGHT_TYPE, code[lane]);
  return values;
}

KILN_GLUE kiln_simd_f32 for_each_lane(const float *table, int64_t k) {
  const float *first = table + kiln_div(k, GROUP) * TABLE_COLUMNS;
  kiln_simd_f32 values;
  KILN_FOR (lane, LANES)
    values[lane] = first[lane * PER_WORD / GROUP * TABLE_COLUMNS];
  return values;
}

/* With few rows it is cheaper to scale their sums than the weights. */
KILN_GLUE void add_chunk(const column *of, int rows, const float *const *a, int64_t k, words codes,
                         kiln_simd_f32 *sums) {
  const kiln_simd_f32 scale = for_each_lane(of->scale, k);
  const bool scales_sums = rows <= 2;
  /* Two chains of additions for each row, since one would wait on itself. */
  kiln_simd_f32 parts[2][2];
  KILN_FOR (j, PER_WORD) {
    const kiln_simd_f32 weights = scales_sums ? widen(codes, j) : widen(codes, j) * scale;
    KILN_FOR (i, rows) {
      const kiln_simd_f32 terms = *(const kiln_simd_f32 *)(a[i] + k + j * LANES) * weights;
      if (scales_sums)
        parts[i][j % 2] = j < 2 ? terms : parts[i][j % 2] + terms;
      else
        sums[i] += terms;
    }
  }
  KILN_FOR (i, scales_sums ? rows : 0)
    sums[i] += (parts[i][0] + parts[i][1]) * scale;
}

/* `rows` is a constant, of which `count` exist. */
KILN_GLUE void add_dot_products(const column *of, int rows, int64_t row, int64_t count) {
  const float *a[MOST_ROWS];
  KILN_FOR (i, rows)
    a[i] = of->a + (row + kiln_min(i, count - 1)) * of->a_pitch;
  kiln_simd_f32 sums[MOST_ROWS] = {{0}};
  const char *from = of->weights;
  int64_t k = 0;
  KILN_NO_UNROLL
  for (; k + CHUNK <= of->depth; k += CHUNK, from += KILN_VECTOR_BYTES) {
    kiln_prefetch(from, of->next_bytes);
    add_chunk(of, rows, a, k, *(const words *)from, sums);
  }
  if (k < of->depth) {
    words edge = {0};
    __builtin_memcpy(&edge, from, (size_t)kiln_type_bytes(WEIGHT_TYPE, of->depth - k));
    add_chunk(of, rows, a, k, edge, sums);
  }
  KILN_FOR (i, rows)
    if (i < count)
      of->acc[(row + i) * of->acc_pitch] +=
          ((kiln_simd_f32)kiln_simd_reduce_add(KILN_F32, (kiln_simd)sums[i]))[0];
}

static void multiply_column(const column *of, int64_t rows) {
  for (int64_t row = 0; row < rows; row += MOST_ROWS) {
    const int64_t count = kiln_min(rows - row, MOST_ROWS);
    KILN_FOR (level, 4)
      if (count > 1 << level >> 1 && count <= 1 << level)
        add_dot_products(of, 1 << level, row, count);
  }
}

/* Also pads each row with zeros, to whole chunks. */
static void interleave(float *a, int64_t pitch, int64_t rows, int64_t depth) {
  for (float *row = a; row < a + rows * pitch; row += pitch) {
    __builtin_memset(row + depth, 0, (size_t)(kiln_round_up(depth, CHUNK) - depth) * sizeof *row);
    for (float *chunk = row; chunk < row + depth; chunk += CHUNK) {
      float natural[8 * LANES];
      __builtin_memcpy(natural, chunk, (size_t)CHUNK * sizeof *chunk);
      KILN_FOR (i, CHUNK)
        chunk[i] = natural[i % LANES * PER_WORD + i / LANES] / (float)(1 << excess_bits(i / LANES));
    }
  }
}

static void read_scales(const gemm_scaling *scaling, const gemm_tensor *tensor,
                        const gemm_batch *batch, int64_t left, int64_t count, int64_t k,
                        float *to) {
  if (!tensor->data) {
    KILN_SIMD_FOR (i, count)
      to[i] = 1;
    return;
  }
  const int64_t offset = scale_offset(scaling, tensor, batch, left, k);
  const int64_t bytes = kiln_type_bytes(tensor->type, TABLE_COLUMNS * tensor->strides[OUTER]);
  kiln_read_run_at(to, KILN_F32, tensor->data, tensor->type, offset, tensor->strides[OUTER], count);
  for (int64_t ahead = 0; tensor->strides[OUTER] == 1 && ahead < bytes; ahead += KILN_CACHE_LINE)
    kiln_prefetch(tensor->data, kiln_type_bytes(tensor->type, offset) + bytes + ahead);
}

/* Columns of b, over one block along K. */
typedef struct panel {
  const gemm_batch *batch;
  int64_t left, count, k, depth;
} panel;

/* A chunk may reach past K, where the last group serves. */
static void fill_table(const gemm_scaling *by, const panel *of, scale_table table) {
  for (int64_t g = 0; g * GROUP < kiln_round_up(of->depth, CHUNK); g++) {
    if (g > 0 && (by->scale.strides[DEPTH] == 0 || g * GROUP >= of->depth))
      __builtin_memcpy(table[g], table[g - 1], sizeof table[g]);
    else
      read_scales(by, &by->scale, of->batch, of->left, of->count, of->k + g * GROUP, table[g]);
  }
}

static void sum_groups(const float *a, int64_t pitch, int64_t rows, int64_t depth,
                       float sums[][TABLE_GROUPS]) {
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t k = 0; k < depth; k += GROUP) {
      const float *first = a + row * pitch + k;
      const int64_t count = kiln_min(GROUP, depth - k);
      kiln_simd_f32 sum = {0};
      /* Packing has padded the row with zeros. */
      for (int64_t i = 0; i < count; i += LANES)
        sum += *(const kiln_simd_f32 *)(first + i);
      sums[row][k / GROUP] = ((kiln_simd_f32)kiln_simd_reduce_add(KILN_F32, (kiln_simd)sum))[0];
    }
  }
}

static void subtract_zeros(const cpu_args *args, const panel *of, scale_table table, int64_t rows,
                           float sums[][TABLE_GROUPS], float *acc) {
  const gemm_scaling *by = &args->scaling[B];
  for (int64_t g = 0; g * GROUP < of->depth; g++) {
    float zeros[TABLE_COLUMNS];
    read_scales(by, &by->zero, of->batch, of->left, of->count, of->k + g * GROUP, zeros);
    for (int64_t row = 0; row < rows; row++)
      KILN_SIMD_FOR (i, of->count)
        acc[row * args->acc_pitch + i] -= zeros[i] * table[g][i] * sums[row][g];
  }
}

static void multiply_block(const cpu_args *args, const region *at, char *scratch, int64_t k) {
  const gemm_tensor *b = &args->data.tensor[B];
  const int64_t depth = kiln_min(args->block_k, args->data.k - k), rows = at->size[A];
  const bool has_zero = args->scaling[B].zero.data;
  float sums[FEW_ROWS][TABLE_GROUPS], *a = (float *)scratch;
  pack_rows(args, at, k, depth, scratch);
  if (has_zero)
    sum_groups(a, args->a_pitch, rows, depth, sums);
  interleave(a, args->a_pitch, rows, depth);
  const int64_t pitch = kiln_type_bytes(WEIGHT_TYPE, b->strides[OUTER]);
  for (int64_t left = 0; left < at->size[B]; left += TABLE_COLUMNS) {
    const panel part = {&at->batch, at->start[B] + left,
                        kiln_min(TABLE_COLUMNS, at->size[B] - left), k, depth};
    const char *first =
        b->data + kiln_type_bytes(WEIGHT_TYPE, offset_at(b, &at->batch, part.left, k));
    float *acc = (float *)(scratch + args->acc_at) + left;
    scale_table table;
    fill_table(&args->scaling[B], &part, table);
    if (has_zero)
      subtract_zeros(args, &part, table, rows, sums, acc);
    for (int64_t i = 0; i < part.count; i++)
      multiply_column(&(column){a, args->a_pitch, depth, first + i * pitch, pitch, &table[0][i],
                                acc + i, args->acc_pitch},
                      rows);
  }
}

static void run_product(const void *untyped, const kiln_team *team) {
  const cpu_args *args = untyped;
  char *scratch = scratch_of(args, team), *acc = scratch + args->acc_at;
  const kiln_span mine = kiln_team_part(team, args->items);
  for (int64_t item = mine.begin; item < mine.end; item++) {
    const region at = region_at(args, item);
    for (int64_t k = 0; k < args->data.k; k += args->block_k) {
      if (starts_run(args, k))
        __builtin_memset(acc, 0, (size_t)(at.size[AXIS_M] * args->acc_pitch) * sizeof(float));
      multiply_block(args, &at, scratch, k);
      if (ends_run(args, k))
        add_run_to_totals(args, scratch, k, 0, at.size[AXIS_M], at.size[AXIS_N]);
    }
    KILN_FRAME(gemm_store)(args, NULL, epilogue_for(args), &at, acc, args->acc_pitch);
  }
}

KILN_CPU_KERNEL(run, cpu_args) {
  KILN_FRAME(gemm_run_groups)(args, team, run_product);
}
