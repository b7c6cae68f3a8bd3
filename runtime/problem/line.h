/* A problem's line of text. docs/problems.md has the grammar. */
#ifndef KILN_RUNTIME_LINE_H
#define KILN_RUNTIME_LINE_H

#include "problem/problem.h"

#define KILN_MAX_WORDS 64

/* The key=value words after the op's name. An op takes the keys that it knows, and then calls
 * kiln_words_finish. A key that is absent leaves its result as it was. */
typedef struct kiln_words {
  int count;
  struct kiln_word {
    const char *key, *value;
    bool taken;
  } word[KILN_MAX_WORDS];
  char known[1024]; /* the keys asked for, to show beside an unknown one */
} kiln_words;

/* What a parsed kiln_tensor_desc points to. */
typedef struct kiln_tensor_storage {
  int64_t shape[KILN_MAX_RANK], strides[KILN_MAX_RANK];
} kiln_tensor_storage;

const char *kiln_take_text(kiln_words *words, const char *key);
kiln_status kiln_take_number(kiln_words *words, const char *key, double *value);
/* Up to KILN_MAX_RANK, separated by commas, or "none". */
kiln_status kiln_take_axes(kiln_words *words, const char *key, int32_t *axes, int *count);
/* Which of some words, which end in NULL. */
kiln_status kiln_take_choice(kiln_words *words, const char *key, const char *const *choices,
                             int *chosen);
/* A tensor whose shape can be inferred may be a type alone. */
kiln_status kiln_take_tensor(kiln_words *words, const char *key, bool inferable,
                             kiln_tensor_storage *storage, kiln_tensor_desc *desc);
/* A fused function's inputs after its first, and its scalars, each under the key "PREFIX.NAME". */
kiln_status kiln_take_fused(kiln_words *words, const char *prefix, const kiln_function *function,
                            kiln_tensor_storage *storage, kiln_tensor_desc *inputs,
                            double *scalars);
kiln_status kiln_words_finish(const kiln_words *words);

void kiln_print_line(const kiln_problem *problem, char *line, size_t size);
/* A line that is the same for all problems that are planned alike, and is itself one of them. */
void kiln_print_key(const kiln_problem *problem, char *line, size_t size);

#endif
