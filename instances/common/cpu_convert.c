/* The frame behind kiln/kernel/cpu_convert.h. */
#include "kiln/kernel/cpu_convert.h"

#include "kiln/kernel/convert.h"
#include "kiln/kernel/cpu_memory.h"

/* A strided run passes through a contiguous buffer, so many elements at a time. */
enum { GATHERED = 256 };

/* The conversions see 4-bit elements in a byte each. */
static inline int code_size(kiln_type type) {
  return (int)kiln_type_bytes(type, 1);
}

static inline uint64_t code_at(kiln_type type, const void *array, int64_t at) {
  return kiln_load_bits(array, code_size(type), at);
}

static inline void widen(void *to, kiln_type as, const void *from, kiln_type type, int64_t count) {
  if (as == KILN_F32)
    KILN_SIMD_FOR (i, count)
      ((float *)to)[i] = kiln_decode_f32(type, code_at(type, from, i));
  else if (as == KILN_F64)
    KILN_SIMD_FOR (i, count)
      ((double *)to)[i] = kiln_decode_f64(type, code_at(type, from, i));
  else if (as == KILN_I64)
    KILN_SIMD_FOR (i, count)
      ((int64_t *)to)[i] = kiln_decode_i64(type, code_at(type, from, i));
  else if (as == KILN_I32 && kiln_type_holds(KILN_I32, type))
    KILN_SIMD_FOR (i, count)
      ((int32_t *)to)[i] = (int32_t)kiln_decode_i64(type, code_at(type, from, i));
  else
    __builtin_trap();
}

static inline void narrow(void *to, kiln_type type, const void *from, kiln_type compute,
                          int64_t count) {
  if (compute == KILN_F32)
    KILN_SIMD_FOR (i, count)
      kiln_store_bits(to, code_size(type), i, kiln_encode_f32(type, ((const float *)from)[i]));
  else if (compute == KILN_F64)
    KILN_SIMD_FOR (i, count)
      kiln_store_bits(to, code_size(type), i, kiln_encode_f64(type, ((const double *)from)[i]));
  else if (compute == KILN_I64)
    KILN_SIMD_FOR (i, count)
      kiln_store_bits(to, code_size(type), i, kiln_encode_i64(type, ((const int64_t *)from)[i]));
  else
    __builtin_trap();
}

__attribute__((noinline)) static void read_contiguous(void *to, kiln_type as, const void *from,
                                                      kiln_type type, int64_t count) {
  KILN_WITH_TYPE (known, type)
    widen(to, as, from, known, count);
}

__attribute__((noinline)) static void write_contiguous(void *to, kiln_type type, const void *from,
                                                       kiln_type compute, int64_t count) {
  KILN_WITH_TYPE (known, type)
    narrow(to, known, from, compute, count);
}

static void copy_strided(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                         int bytes, int64_t count) {
  KILN_WITH_SIZE (size, bytes) {
    KILN_NO_UNROLL
    for (int64_t i = 0; i < count; i++)
      kiln_store_bits(to, size, i * to_stride, kiln_load_bits(from, size, i * from_stride));
  }
}

void kiln_read_run(void *to, kiln_type as, const void *from, kiln_type type, int64_t stride,
                   int64_t count) {
  if (stride == 1) {
    read_contiguous(to, as, from, type, count);
    return;
  }
  const int size = kiln_type_size(type);
  uint64_t gathered[GATHERED];
  for (int64_t done = 0; done < count; done += GATHERED) {
    const int64_t length = kiln_min(GATHERED, count - done);
    copy_strided(gathered, 1, (const char *)from + done * stride * size, stride, size, length);
    read_contiguous((char *)to + done * kiln_type_size(as), as, gathered, type, length);
  }
}

void kiln_write_run(void *to, kiln_type type, int64_t stride, const void *from, kiln_type compute,
                    int64_t count) {
  if (stride == 1) {
    write_contiguous(to, type, from, compute, count);
    return;
  }
  const int size = kiln_type_size(type);
  uint64_t rounded[GATHERED];
  for (int64_t done = 0; done < count; done += GATHERED) {
    const int64_t length = kiln_min(GATHERED, count - done);
    write_contiguous(rounded, type, (const char *)from + done * kiln_type_size(compute), compute,
                     length);
    copy_strided((char *)to + done * stride * size, stride, rounded, 1, size, length);
  }
}

static void unpack(uint8_t *codes, const uint8_t *from, int64_t first, int64_t stride,
                   int64_t count) {
  const int64_t pairs = stride == 1 && first % 2 == 0 ? count / 2 : 0;
  KILN_SIMD_FOR (i, pairs)
    codes[2 * i] = from[first / 2 + i] & 0xf, codes[2 * i + 1] = from[first / 2 + i] >> 4;
  for (int64_t i = 2 * pairs; i < count; i++)
    codes[i] = (uint8_t)kiln_load_element(KILN_U4, from, first + i * stride);
}

static void pack(uint8_t *to, int64_t first, int64_t stride, const uint8_t *codes, int64_t count) {
  const int64_t alone = stride == 1 ? first % 2 : count, pairs = (count - alone) / 2;
  for (int64_t i = 0; i < alone; i++)
    kiln_store_element_apart(KILN_U4, to, first + i * stride, codes[i]);
  KILN_SIMD_FOR (i, pairs)
    to[(first + alone) / 2 + i] = (uint8_t)(codes[alone + 2 * i] | codes[alone + 2 * i + 1] << 4);
  if (alone + 2 * pairs < count)
    kiln_store_element_apart(KILN_U4, to, first + count - 1, codes[count - 1]);
}

void kiln_read_run_at(void *to, kiln_type as, const void *from, kiln_type type, int64_t first,
                      int64_t stride, int64_t count) {
  if (kiln_type_bits(type) != 4) {
    kiln_read_run(to, as, (const char *)from + first * kiln_type_size(type), type, stride, count);
    return;
  }
  uint8_t codes[8 * GATHERED];
  for (int64_t done = 0; done < count; done += (int64_t)sizeof codes) {
    const int64_t length = kiln_min(sizeof codes, count - done);
    unpack(codes, from, first + done * stride, stride, length);
    read_contiguous((char *)to + done * kiln_type_size(as), as, codes, type, length);
  }
}

void kiln_write_run_at(void *to, kiln_type type, int64_t first, int64_t stride, const void *from,
                       kiln_type compute, int64_t count) {
  if (kiln_type_bits(type) != 4) {
    kiln_write_run((char *)to + first * kiln_type_size(type), type, stride, from, compute, count);
    return;
  }
  uint8_t codes[8 * GATHERED];
  for (int64_t done = 0; done < count; done += (int64_t)sizeof codes) {
    const int64_t length = kiln_min(sizeof codes, count - done);
    write_contiguous(codes, type, (const char *)from + done * kiln_type_size(compute), compute,
                     length);
    pack(to, first + done * stride, stride, codes, length);
  }
}
