/* The keys that an op reads. */
#ifndef KILN_RUNTIME_KEYS_H
#define KILN_RUNTIME_KEYS_H

#include "problem/problem.h"

#define KILN_MAX_KEYS 64

typedef struct kiln_word {
  const char *key, *value;
  const kiln_tensor_desc *tensor; /* or NULL. With it, the value is only for messages */
  bool taken;
  /* What the value stands for, or a number's text. */
  union {
    struct {
      int64_t shape[KILN_MAX_RANK], strides[KILN_MAX_RANK];
    };
    char number[32];
  };
} kiln_word;

struct kiln_keys {
  int count;
  char known[1024]; /* the keys asked for, to show beside an unknown one */
  kiln_word word[KILN_MAX_KEYS];
};

#endif
