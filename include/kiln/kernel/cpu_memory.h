/* Moving bytes on the CPU: filling, prefetching, and stores that bypass the caches. */
#ifndef KILN_KERNEL_CPU_MEMORY_H
#define KILN_KERNEL_CPU_MEMORY_H

#include <stddef.h>

#include "kiln/cpu.h"
#include "kiln/kernel/cpu_simd.h"
#include "kiln/layout/bytes.h"
#include "kiln/layout/index.h"

/* Runs the next statement with `size` as a constant that equals `bytes`: 1, 2, 4 or 8. */
#define KILN_WITH_SIZE(size, bytes)                                                                \
  KILN_FOR (size##_shift, 4)                                                                       \
    for (int size = 1 << size##_shift, size##_due = (bytes) == (size); size##_due; size##_due = 0)

static inline void kiln_fill_run(char *run, uint64_t bits, int size, int64_t count) {
#pragma clang loop interleave_count(1) unroll(disable)
  for (int64_t i = 0; i < count; i++)
    kiln_store_bits(run, size, i, bits);
}

/* Asks for the line some bytes past a pointer, into the second-level cache. It need not exist. */
static inline void kiln_prefetch(const void *pointer, int64_t bytes) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array */
  __builtin_prefetch((const void *)((uintptr_t)pointer + (uintptr_t)bytes), 0, 2);
}

/* A copy that writes whole lines straight to memory, which saves reading them first. Follow the
 * last one with kiln_stream_fence. */
static inline void kiln_stream_copy(char *to, const char *from, int64_t bytes) {
  int64_t head = (int64_t)(-(uintptr_t)to % KILN_CACHE_LINE);
  head = head < bytes ? head : bytes;
  const int64_t end = bytes - (bytes - head) % KILN_CACHE_LINE;
  if (head > 0)
    __builtin_memcpy(to, from, (size_t)head);
#pragma clang loop unroll(disable)
  for (int64_t at = head; at < end; at += KILN_VECTOR_BYTES) {
    kiln_simd vector;
    __builtin_memcpy(&vector, from + at, sizeof vector);
    __builtin_nontemporal_store(vector, (kiln_simd *)(to + at));
  }
  if (end < bytes)
    __builtin_memcpy(to + end, from + end, (size_t)(bytes - end));
}

static inline void kiln_stream_fence(void) {
#ifdef __x86_64__
  __builtin_ia32_sfence();
#endif
}

#endif
