/* The CPU's streaming ceiling: a three-array add on every thread, with nothing of Kiln's in it.
 * compare.py times each way of storing, and takes the faster. */
#include <stdint.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
void ceiling_add(float *restrict y, const float *a, const float *b, int64_t count) {
#pragma omp parallel for simd
  for (int64_t i = 0; i < count; i++)
    y[i] = a[i] + b[i];
}

/* The arrays are aligned to 16 bytes, and the count is a multiple of 4. */
void ceiling_add_bypassing_cache(float *restrict y, const float *a, const float *b, int64_t count) {
#ifdef __x86_64__
#pragma omp parallel for
  for (int64_t i = 0; i < count; i += 4)
    _mm_stream_ps(y + i, _mm_add_ps(_mm_load_ps(a + i), _mm_load_ps(b + i)));
#else
  ceiling_add(y, a, b, count);
#endif
}
