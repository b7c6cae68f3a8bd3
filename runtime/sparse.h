/* A kernel's argument has room for the largest problem, and is mostly zeros. A plan keeps only a
 * bitmap of its 8-byte words, and after that the words that are not zero. */
#ifndef KILN_RUNTIME_SPARSE_H
#define KILN_RUNTIME_SPARSE_H

#include <stdint.h>
#include <string.h>

/* Returns how many words it wrote to `sparse`; or would, if that is NULL. */
static inline size_t kiln_sparse_pack(const unsigned char *dense, size_t words, uint64_t *sparse) {
  size_t used = (words + 63) / 64;
  if (sparse)
    memset(sparse, 0, used * sizeof *sparse);
  for (size_t i = 0; i < words; i++) {
    uint64_t word = 0;
    memcpy(&word, dense + i * sizeof word, sizeof word);
    if (word && sparse) {
      sparse[i / 64] |= (uint64_t)1 << i % 64;
      sparse[used] = word;
    }
    used += word != 0;
  }
  return used;
}

static inline void kiln_sparse_unpack(const uint64_t *sparse, size_t words, unsigned char *dense) {
  const size_t bitmap_words = (words + 63) / 64;
  const uint64_t *next = sparse + bitmap_words;
  memset(dense, 0, words * sizeof *next);
  for (size_t i = 0; i < bitmap_words; i++)
    for (uint64_t bits = sparse[i]; bits; bits &= bits - 1)
      memcpy(dense + (i * 64 + (size_t)__builtin_ctzll(bits)) * sizeof *next, next++, sizeof *next);
}

#endif
