/* The argument of every GPU kernel of attention.
 *
 * A *pass* keeps a tile of rows, and steps through the columns that they see. Forward, and for dq,
 * the rows are queries and the columns keys. For dk and dv it is the other way round. So every
 * result is summed by one block, in a fixed order. */
#ifndef KILN_ATTENTION_GPU_ARGS_H
#define KILN_ATTENTION_GPU_ARGS_H

#include "attention/op/form.h"

enum { BY_QUERY, BY_KEY, PASSES };

/* The roles of a pass's two tensors of rows, and of its two of columns. The first of each has D
 * elements, and the second Dv. */
static inline int row_role(int by, int which) {
  return by == BY_KEY ? (which ? V : K) : (which ? DO : Q);
}

static inline int column_role(int by, int which) {
  return row_role(!by, which);
}

/* In the order of algorithm.lua. A backward pass over keys may leave dv to a kernel of its own. */
enum { FORWARD_KERNEL, MERGE_KERNEL, RESET_KERNEL };
enum { DKV_KERNEL, DQ_KERNEL, PREPARE_KERNEL, FINISH_KERNEL, DV_KERNEL };

/* A small kernel's thread takes a run of a row. In `prepare`, several lanes share one row. */
enum { RUN = 4, ROW_LANES = 8 };

/* All the rows of a result, each cut into runs. */
typedef struct row_grid {
  kiln_extent runs, heads, tokens;
  int64_t jobs;
} row_grid;

typedef struct attention_pass {
  /* o and lse, dq alone, or dk and dv. With splits, each split's own copy, in the workspace. */
  attention_tensor result[2];
  int64_t split_stride[2], workspace_at[2];
  /* Its work items, fastest first. A *section* is so many key heads that their columns fit the
   * cache. Within one, the longest tiles go first. */
  kiln_extent slices, head_tiles, section, splits, tiles, kv_heads;
  int64_t items;
  int streams; /* key heads, times the sequences unless `tiles` counts all of theirs */
  /* A tile has `tokens` rows of each of `heads` heads. */
  kiln_extent tokens;
  int heads;
  int align;    /* a power of two that divides the first column of every step */
  bool dynamic; /* persistent blocks take their items from a counter */
  row_grid merged;
  int ways; /* lanes that share the splits of one run, a power of two */
} attention_pass;

typedef struct attention_args {
  attention_form form;
  attention_pass pass[PASSES];
  /* Backward, two numbers for each query: -lse, as the kernel's exponent wants it, and o . do. */
  attention_tensor stats;
  row_grid queries;
  int64_t stats_at;
  int *counters; /* one for each kernel */
  double scale;
  float result_scale; /* the same in f32 */
  /* Scores times `prescale`, times `factor`, are logits in base 2. The factor is positive, so that
   * it keeps the order, and hidden scores hidden. */
  float prescale, factor, logit_scale;
  float coarse_score, coarse_factor; /* past the first, the factor is rounded down to the second */
  float softcap, to_softcap;         /* the scale over the softcap */
} attention_args;

#endif
