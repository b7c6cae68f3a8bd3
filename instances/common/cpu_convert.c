/* The frame behind kiln/kernel/cpu_convert.h. */
#include "kiln/kernel/cpu_convert.h"

#include "kiln/kernel/convert.h"
#include "kiln/kernel/cpu_memory.h"

/* A strided run passes through a contiguous buffer, so many elements at a time. */
enum { GATHERED = 256 };

static inline void widen(void *to, kiln_type as, const void *from, kiln_type type, int64_t count) {
  if (as == KILN_F32)
    KILN_SIMD_FOR (i, count)
      ((float *)to)[i] = kiln_load_f32(type, from, i);
  else if (as == KILN_F64)
    KILN_SIMD_FOR (i, count)
      ((double *)to)[i] = kiln_load_f64(type, from, i);
  else if (as == KILN_I64)
    KILN_SIMD_FOR (i, count)
      ((int64_t *)to)[i] = kiln_load_i64(type, from, i);
  else if (as == KILN_I32 && kiln_type_holds(KILN_I32, type))
    KILN_SIMD_FOR (i, count)
      ((int32_t *)to)[i] = (int32_t)kiln_load_i64(type, from, i);
  else
    __builtin_trap();
}

static inline void narrow(void *to, kiln_type type, const void *from, kiln_type compute,
                          int64_t count) {
  if (compute == KILN_F32)
    KILN_SIMD_FOR (i, count)
      kiln_store_f32(type, to, i, ((const float *)from)[i]);
  else if (compute == KILN_F64)
    KILN_SIMD_FOR (i, count)
      kiln_store_f64(type, to, i, ((const double *)from)[i]);
  else if (compute == KILN_I64)
    KILN_SIMD_FOR (i, count)
      kiln_store_i64(type, to, i, ((const int64_t *)from)[i]);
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
