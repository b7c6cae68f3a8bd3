/* The argument of every CPU kernel of attention.
 *
 * The *rows* of one key head of one sequence are its queries, each with the heads of its GQA group.
 * Threads take work items from a counter. An item is one part of a key head's work, and gives the
 * same bits whichever thread takes it. */
#ifndef KILN_ATTENTION_CPU_ARGS_H
#define KILN_ATTENTION_CPU_ARGS_H

#include "attention/op/form.h"

/* A thread's matrices, in the compute type. A name that ends in _T has the rows as its columns. */
enum {
  QUERIES,
  QUERIES_T,
  KEYS,
  VALUES,
  SCORES,
  RESULTS_T, /* o or dq */
  DOUT,
  DOUT_T,
  SCORE_GRADIENTS,
  MATRICES
};

enum { MOST_ROWS = 512, MOST_KEYS = 512 }; /* of a tile */

/* An exponential is a long chain of instructions, so several vectors take it side by side. */
enum { ABREAST = 4 };

/* The vectors along a line of the blocked kernels' accumulators. */
#define MICRO_VECTORS_FOR(vector_bytes) ((vector_bytes) == 64 ? 4 : 2)

typedef struct cpu_args {
  attention_form form;
  double scale;
  int m, n; /* the rows and keys of a tile */
  int parts;
  int64_t items;
  int64_t *counter;
  char *scratch;
  int64_t thread_bytes, matrix_at[MATRICES], pitch[MATRICES];
  /* What the parts of a key head add up: dk and dv, or a decode step's o. With one part there is a
   * set for each thread, and otherwise one for each item. */
  int64_t sums_at, sums_bytes, sums_pitch;
} cpu_args;

#endif
