/* A problem's line as words, from which nearby problems are made: the same one without its
 * function, with other types, or with another layout. */
#ifndef KILN_TOOLS_WORDS_H
#define KILN_TOOLS_WORDS_H

#include "status.h"

enum { MOST_KEYS = 64 };

typedef struct problem_word {
  const char *key, *value; /* a tensor's value is what follows its type */
  kiln_type type;          /* KILN_NO_TYPE unless it describes a tensor */
  bool packed;             /* leave out the tensor's strides and offset */
  bool misaligned; /* start it one element past an aligned address, unless it has an offset */
} problem_word;

/* A copy may be changed freely. All copies share `text`, which the caller frees once. */
typedef struct problem_words {
  char *text;
  int count;
  problem_word word[MOST_KEYS];
} problem_words;

problem_words words_of(const kiln_problem *problem);
/* Drops the key that names the function, and those that it prefixes, as in `epilogue.bias`. */
void words_drop_function(problem_words *words, const char *function);
/* NULL if they are no valid problem. */
kiln_problem *words_parse(const problem_words *words);

#endif
