/* The instructions of sm_80 that C cannot name. */
#ifndef KILN_COMMON_MATRIX_PTX_H
#define KILN_COMMON_MATRIX_PTX_H

#include "kiln/device.h"

/* NOLINTBEGIN(bugprone-branch-clone): it cannot tell two asm statements apart */

static inline uint32_t kiln_shared_address(const void *pointer) {
  return (uint32_t)(uintptr_t)(const __gpu_local void *)pointer;
}

/* Lanes 8i to 8i + 7 name the rows of square i. */
static inline kiln_vector kiln_ldmatrix(const void *row, bool transposed) {
  uint32_t r[4];
#define KILN_LDMATRIX(suffix)                                                                      \
  __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" suffix ".shared.b16 {%0, %1, %2, %3}, [%4];"    \
                   : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])                                \
                   : "r"(kiln_shared_address(row))                                                 \
                   : "memory")
  if (transposed)
    KILN_LDMATRIX(".trans");
  else
    KILN_LDMATRIX("");
  return (kiln_vector){r[0], r[1], r[2], r[3]};
}

/* 32 bytes along K. `sums` is four floats, or for i8 four integers. */
static inline void kiln_mma_m16n8(kiln_type type, kiln_vector a, uint32_t b0, uint32_t b1,
                                  void *sums) {
#define KILN_MMA(shape, types, constraint, c)                                                      \
  __asm__ volatile("mma.sync.aligned." shape ".row.col." types                                     \
                   " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"              \
                   : constraint((c)[0]), constraint((c)[1]), constraint((c)[2]),                   \
                     constraint((c)[3])                                                            \
                   : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
  if (type == KILN_F16)
    KILN_MMA("m16n8k16", "f32.f16.f16.f32", "+f", (float *)sums);
  else if (type == KILN_BF16)
    KILN_MMA("m16n8k16", "f32.bf16.bf16.f32", "+f", (float *)sums);
  else
    KILN_MMA("m16n8k32", "s32.s8.s8.s32", "+r", (int32_t *)sums);
}

/* `sums` is two doubles. */
static inline void kiln_mma_m8n8k4(double a, double b, void *sums) {
  double *c = sums;
  __asm__ volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : "+d"(c[0]), "+d"(c[1])
                   : "d"(a), "d"(b));
}

/* Starts to copy 16 or 8 bytes to shared memory, or, unless `valid`, to write zeros there and read
 * nothing. */
static inline void kiln_copy_async(void *to, const void *from, int bytes, bool valid) {
#define KILN_COPY_ASYNC(cache, size)                                                               \
  __asm__ volatile("cp.async." cache ".shared.global.L2::128B [%0], [%1], " #size ", %2;"          \
                   :                                                                               \
                   : "r"(kiln_shared_address(to)), "l"(from), "r"(valid ? (size) : 0)              \
                   : "memory")
  if (bytes == 16)
    KILN_COPY_ASYNC("cg", 16);
  else
    KILN_COPY_ASYNC("ca", 8);
}

static inline void kiln_commit_copies(void) {
  __asm__ volatile("cp.async.commit_group;" ::: "memory");
}

/* Waits until at most so many of this thread's groups of copies are pending. */
#define KILN_AWAIT_COPIES(pending)                                                                 \
  __asm__ volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

/* NOLINTEND(bugprone-branch-clone) */

#endif
