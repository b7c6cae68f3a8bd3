/* Transposes a tile of elements of 1, 2, 4 or 8 bytes into a buffer, in vector registers. */
#ifndef KILN_KERNEL_CPU_TRANSPOSE_H
#define KILN_KERNEL_CPU_TRANSPOSE_H

#include "kiln/kernel/cpu_memory.h"
#include "kiln/layout/index.h"

/* Shuffles are cheap within a 16-byte lane, so each lane transposes a square of its own. */
enum { KILN_LANE_BYTES = 16, KILN_SHUFFLE_LANES = KILN_VECTOR_BYTES / KILN_LANE_BYTES };

/* The source of byte i when the low (half = 0) or high halves of two vectors' lanes interleave. */
#define KILN_ZIP_BYTE(i, size, half)                                                               \
  ((i) / (size) % 2 * KILN_VECTOR_BYTES + (i) / 16 * 16 + (half) * 8 +                             \
   (i) % 16 / (2 * (size)) * (size) + (i) % (size))
#define KILN_ZIP_4(i, ...)                                                                         \
  KILN_ZIP_BYTE(i, __VA_ARGS__), KILN_ZIP_BYTE((i) + 1, __VA_ARGS__),                              \
      KILN_ZIP_BYTE((i) + 2, __VA_ARGS__), KILN_ZIP_BYTE((i) + 3, __VA_ARGS__)
#define KILN_ZIP_16(i, ...)                                                                        \
  KILN_ZIP_4(i, __VA_ARGS__), KILN_ZIP_4((i) + 4, __VA_ARGS__), KILN_ZIP_4((i) + 8, __VA_ARGS__),  \
      KILN_ZIP_4((i) + 12, __VA_ARGS__)
#define KILN_ZIP_32(i, ...) KILN_ZIP_16(i, __VA_ARGS__), KILN_ZIP_16((i) + 16, __VA_ARGS__)
#define KILN_ZIP_64(i, ...) KILN_ZIP_32(i, __VA_ARGS__), KILN_ZIP_32((i) + 32, __VA_ARGS__)
#define KILN_ZIP_OF_(bytes, ...) KILN_ZIP_##bytes(0, __VA_ARGS__)
#define KILN_ZIP_OF(bytes, ...) KILN_ZIP_OF_(bytes, __VA_ARGS__)
#define KILN_ZIP(a, b, size, half)                                                                 \
  ((half) ? __builtin_shufflevector(a, b, KILN_ZIP_OF(KILN_VECTOR_BYTES, size, 1))                 \
          : __builtin_shufflevector(a, b, KILN_ZIP_OF(KILN_VECTOR_BYTES, size, 0)))

static inline kiln_simd kiln_zip(kiln_simd a, kiln_simd b, int size, int half) {
  switch (size) {
  case 1:
    return KILN_ZIP(a, b, 1, half);
  case 2:
    return KILN_ZIP(a, b, 2, half);
  case 4:
    return KILN_ZIP(a, b, 4, half);
  default:
    return KILN_ZIP(a, b, 8, half);
  }
}

/* 16 bytes from each of a vector's worth of rows, to one vector for each of their columns. */
static inline void kiln_transpose_block(char *to, int64_t pitch, const char *const *rows,
                                        int64_t column, int size) {
  const int side = KILN_LANE_BYTES / size;
  kiln_simd now[KILN_LANE_BYTES], next[KILN_LANE_BYTES];
  KILN_FOR (i, KILN_LANE_BYTES)
    KILN_FOR (lane, KILN_SHUFFLE_LANES)
      if (i < side)
        __builtin_memcpy((char *)&now[i] + (ptrdiff_t)lane * KILN_LANE_BYTES,
                         rows[lane * side + i] + column * size, KILN_LANE_BYTES);
  KILN_FOR (stage, 4) {
    if (1 << stage >= side)
      continue;
    KILN_FOR (i, KILN_LANE_BYTES)
      if (i < side)
        next[i] = kiln_zip(now[i / 2], now[i / 2 + side / 2], size, i % 2);
    KILN_FOR (i, KILN_LANE_BYTES)
      if (i < side)
        now[i] = next[i];
  }
  KILN_FOR (i, KILN_LANE_BYTES)
    if (i < side)
      __builtin_memcpy(to + (column + i) * pitch * size, &now[i], KILN_VECTOR_BYTES);
}

/* to[column * pitch + row] = rows[row][column]. Rows are taken a vector's worth at a time, so
 * `rows` must be padded to that with readable ones; one more such block of them is prefetched. Up
 * to a vector past the last column's end is overwritten. */
static inline void kiln_transpose(char *to, int64_t pitch, const char *const *rows,
                                  int64_t row_count, int64_t columns, int size) {
  const int64_t side = KILN_LANE_BYTES / size, height = KILN_VECTOR_BYTES / size;
  if (columns < side) {
    for (int64_t column = 0; column < columns; column++)
      for (int64_t row = 0; row < row_count; row++)
        kiln_store_bits(to, size, column * pitch + row, kiln_load_bits(rows[row], size, column));
    return;
  }
  const int64_t blocks = kiln_ceil_div(row_count, height), spills = row_count % height != 0;
  for (int64_t i = 0; i < blocks; i++) {
    /* A partial block spills into the next column, so it goes first and is then overwritten. */
    const int64_t block = spills ? (i > 0 ? i : blocks) - 1 : i;
    const int64_t following = spills && i + 1 < blocks ? i : i + 1;
    KILN_NO_UNROLL
    for (int64_t column = 0; column < columns; column += side) {
      /* Four steps cross a cache line, and each prefetches that line of a quarter of the rows. */
      const char *const *quarter =
          rows + following * height + column / side % 4 * kiln_ceil_div(height, 4) % height;
      KILN_FOR (row, KILN_VECTOR_BYTES / 4)
        if (row < kiln_ceil_div(height, 4))
          kiln_prefetch(quarter[row], column * size);
      kiln_transpose_block(to + block * height * size, pitch, rows + block * height,
                           kiln_min(column, columns - side), size);
    }
    /* A row that starts within a line ends in one more. */
    KILN_NO_UNROLL
    for (int64_t row = following * height; row < (following + 1) * height; row++)
      kiln_prefetch(rows[row], columns * size - 1);
  }
}

/* kiln_transpose for a constant handful of rows, with a pitch of that many. */
static inline void kiln_interleave(char *restrict to, const char *const *rows, int row_count,
                                   int64_t columns, int size) {
  const char *const few[] = {rows[0], rows[1], rows[row_count > 2 ? 2 : 0], rows[row_count - 1]};
  KILN_SIMD_FOR (column, columns)
    KILN_FOR (row, 4)
      if (row < row_count)
        kiln_store_bits(to, size, column * row_count + row, kiln_load_bits(few[row], size, column));
}

/* kiln_transpose for adjoining rows of a constant handful of columns. */
static inline void kiln_deinterleave(char *restrict to, int64_t pitch, const char *from,
                                     int64_t row_count, int columns, int size) {
  KILN_SIMD_FOR (row, row_count)
    KILN_FOR (column, 4)
      if (column < columns)
        kiln_store_bits(to, size, column * pitch + row,
                        kiln_load_bits(from, size, row * columns + column));
}

#endif
