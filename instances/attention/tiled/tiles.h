/* Attention's products without matrix cores, for any types, strides and head sizes.
 *
 * Tiles pass through shared memory in the compute type, DEPTH of the head size at a time. A work
 * item sums SLICE of its results' columns, so a wider result takes several. Sixteen neighbouring
 * threads share OWN_ROWS rows. */
#ifndef KILN_ATTENTION_TILED_TILES_H
#define KILN_ATTENTION_TILED_TILES_H

#include "attention/gpu/runs.h"

enum {
  SIDE = 16,
  DEPTH = SIDE * RUN,
  PITCH = DEPTH + 16 / sizeof(compute_t),
  OWN_ROWS = TILE_M / (KILN_THREADS / SIDE),
  OWN_COLUMNS = TILE_N / SIDE,
  PIECES = SLICE / DEPTH
};

typedef compute_t own_scores[OWN_ROWS][OWN_COLUMNS];
typedef compute_t own_sums[PIECES][OWN_ROWS][RUN];

/* Offsets are those of the rows of each side's two tensors, or -1 where there is none. */
typedef struct shared_tiles {
  compute_t rows[TILE_M][PITCH], columns[TILE_N][PITCH];
  int64_t row_offsets[2][TILE_M], column_offsets[2][TILE_N];
} shared_tiles;

static inline int own_row(int i) {
  return i * (KILN_THREADS / SIDE) + kiln_thread() / SIDE;
}

static inline int own_column(int j) {
  return j * SIDE + kiln_thread() % SIDE;
}

KILN_GLUE void find_rows(const attention_args *args, int by, const work *w, shared_tiles *shared) {
  kiln_sync();
  if (kiln_thread() >= TILE_M)
    return;
  const row own = row_at(args, by, w, kiln_thread());
  KILN_FOR (which, 1 + BACKWARD)
    shared->row_offsets[which][kiln_thread()] =
        own.has_data ? row_offset(&args->form.tensor[row_role(by, which)], w, own) : -1;
}

KILN_GLUE void find_columns(const attention_form *form, int by, const work *w, cursor at,
                            shared_tiles *shared) {
  kiln_sync();
  if (kiln_thread() >= TILE_N)
    return;
  const bool exists = at.column + kiln_thread() < w->columns.end;
  const location in =
      exists ? locate_column(form, by, w, at.column + kiln_thread()) : (location){0};
  KILN_FOR (which, 2)
    shared->column_offsets[which][kiln_thread()] =
        exists ? offset_of(&form->tensor[column_role(by, which)], in.batch, at.head, in.token) : -1;
}

/* Rows that are whole vectors of the compute type load all at once, and others one by one. */
KILN_GLUE void stage(compute_t (*to)[PITCH], int count, const attention_tensor *tensor,
                     const int64_t *offsets, int first, int dim) {
  enum { AT_ONCE = KILN_THREADS / SIDE };
  const int d = kiln_thread() % SIDE * RUN;
  if (tensor->type == COMPUTE && dim % RUN == 0 && is_vector(tensor, 0, RUN)) {
    KILN_FOR (i, count / AT_ONCE) {
      compute_t values[RUN] = {0};
      const int64_t offset = offsets[own_row(i)];
      if (offset >= 0 && first + d < dim)
        kiln_load_values(COMPUTE, (const compute_t *)tensor->data + offset + first + d, values,
                         RUN);
      kiln_store_values(COMPUTE, &to[own_row(i)][d], values, RUN);
    }
    return;
  }
  KILN_NO_UNROLL
  for (int line = own_row(0); line < count; line += AT_ONCE) {
    compute_t values[RUN];
    load_run(tensor, offsets[line], first + d, offsets[line] < 0 ? 0 : dim, values);
    kiln_store_values(COMPUTE, &to[line][d], values, RUN);
  }
}

KILN_GLUE void multiply_scores(const attention_form *form, int by, int which, shared_tiles *shared,
                               own_scores s) {
  const int dim = dim_of(form, K + which);
  KILN_FOR (i, OWN_ROWS * OWN_COLUMNS)
    s[i / OWN_COLUMNS][i % OWN_COLUMNS] = 0;
  KILN_NO_UNROLL
  for (int first = 0; first < dim; first += DEPTH) {
    kiln_sync();
    stage(shared->rows, TILE_M, &form->tensor[row_role(by, which)], shared->row_offsets[which],
          first, dim);
    stage(shared->columns, TILE_N, &form->tensor[column_role(by, which)],
          shared->column_offsets[which], first, dim);
    kiln_sync();
    KILN_NO_UNROLL
    for (int d = 0; d < least_of(DEPTH, dim - first); d += RUN) {
      compute_t a[RUN], b[OWN_COLUMNS][RUN];
      KILN_FOR (j, OWN_COLUMNS)
        kiln_load_values(COMPUTE, &shared->columns[own_column(j)][d], b[j], RUN);
      KILN_FOR (i, OWN_ROWS) {
        kiln_load_values(COMPUTE, &shared->rows[own_row(i)][d], a, RUN);
        KILN_FOR (at, RUN * OWN_COLUMNS)
          s[i][at % OWN_COLUMNS] += a[at / OWN_COLUMNS] * b[at % OWN_COLUMNS][at / OWN_COLUMNS];
      }
    }
  }
}

/* A step is summed by itself first, which keeps a long sum accurate. */
KILN_GLUE void add_piece(const shared_tiles *shared, compute_t acc[OWN_ROWS][RUN]) {
  compute_t sums[OWN_ROWS][RUN] = {{0}};
  KILN_NO_UNROLL
  for (int j = 0; j < TILE_N; j += RUN) {
    compute_t weights[RUN], b[RUN][RUN];
    KILN_FOR (k, RUN)
      kiln_load_values(COMPUTE, &shared->columns[j + k][kiln_thread() % SIDE * RUN], b[k], RUN);
    KILN_FOR (i, OWN_ROWS) {
      kiln_load_values(COMPUTE, &shared->rows[own_row(i)][j], weights, RUN);
      KILN_FOR (at, RUN * RUN)
        sums[i][at % RUN] += weights[at / RUN] * b[at / RUN][at % RUN];
    }
  }
  KILN_FOR (i, OWN_ROWS * RUN)
    acc[i / RUN][i % RUN] += sums[i / RUN][i % RUN];
}

KILN_GLUE void add_weighted(const attention_form *form, int by, int which, const work *w,
                            shared_tiles *shared, own_scores weights, own_sums acc) {
  const int dim = dim_of(form, K + which);
  KILN_FOR (piece, PIECES) {
    const int first = w->slice * SLICE + piece * DEPTH;
    if (first >= dim)
      continue;
    kiln_sync();
    KILN_FOR (i, piece == 0 ? OWN_ROWS * OWN_COLUMNS : 0)
      shared->rows[own_row(i / OWN_COLUMNS)][own_column(i % OWN_COLUMNS)] =
          weights[i / OWN_COLUMNS][i % OWN_COLUMNS];
    stage(shared->columns, TILE_N, &form->tensor[column_role(by, which)],
          shared->column_offsets[which], first, dim);
    kiln_sync();
    add_piece(shared, acc[piece]);
  }
}

/* A score as a logit, or HIDDEN. `slope` gets the softcap's derivative. */
KILN_GLUE compute_t logit_of(const attention_args *args, int by, const work *w, row own, cursor at,
                             compute_t score, compute_t *slope) {
  const attention_form *form = &args->form;
  const attention_tensor *mask = &form->tensor[MASK];
  const range seen = visible_to(w, own);
  *slope = 1;
  if (!own.has_data || at.column < seen.begin || at.column >= seen.end)
    return HIDDEN;
  score *= (compute_t)args->scale;
  if (form->softcap > 0) {
    const compute_t t = IN_COMPUTE(tanh)(score / (compute_t)form->softcap);
    score = t * (compute_t)form->softcap;
    *slope = 1 - t * t;
  }
  if (!has(form, MASK))
    return score;
  const int64_t offset =
      by == BY_KEY
          ? offset_of(mask, w->batch, at.head, at.column) + own.token * mask->strides[DIM]
          : offset_of(mask, w->batch, own.head, own.token) + at.column * mask->strides[DIM];
  if (mask->type == KILN_BOOL)
    return ((const uint8_t *)mask->data)[offset] ? score : HIDDEN;
  return score + load_element(mask, offset);
}

/* Whether a step's scores need nothing but their scale. */
KILN_GLUE bool is_plain(const attention_args *args, const work *w, cursor at) {
  const int last = least_of(w->first_row + TILE_M, w->room) - 1;
  return args->form.softcap == 0 && !has(&args->form, MASK) && last < w->rows &&
         at.column >= last + w->sees.low &&
         at.column + TILE_N <= least_of(w->columns.end, w->first_row + w->sees.high + 1);
}

/* Backward, `chained` gets the softcap's derivative as a factor; otherwise it is NULL. The rare
 * kinds of step go through shared memory, one score at a time, to keep the code small. */
KILN_GLUE void to_logits(const attention_args *args, int by, const work *w, cursor at,
                         shared_tiles *shared, own_scores s, own_scores chained) {
  if (is_plain(args, w, at)) {
    KILN_FOR (i, OWN_ROWS * OWN_COLUMNS)
      s[i / OWN_COLUMNS][i % OWN_COLUMNS] *= (compute_t)args->scale;
    return;
  }
  compute_t *const own = &shared->columns[0][0] + kiln_thread();
  kiln_sync();
  KILN_FOR (i, OWN_ROWS) {
    const row its = row_at(args, by, w, own_row(i));
    KILN_FOR (j, OWN_COLUMNS)
      own[j * KILN_THREADS] = s[i][j];
    KILN_NO_UNROLL
    for (int j = 0; j < OWN_COLUMNS; j++)
      own[j * KILN_THREADS] =
          logit_of(args, by, w, its, (cursor){at.head, at.column + own_column(j)},
                   own[j * KILN_THREADS], &own[(OWN_COLUMNS + j) * KILN_THREADS]);
    KILN_FOR (j, OWN_COLUMNS) {
      s[i][j] = own[j * KILN_THREADS];
      if (chained)
        chained[i][j] *= own[(OWN_COLUMNS + j) * KILN_THREADS];
    }
  }
}

/* The item's slice of a result, through shared memory for the same reason. */
KILN_GLUE void store_sums(const attention_args *args, int by, int which, int dim, const work *w,
                          shared_tiles *shared, own_sums acc) {
  const int d = kiln_thread() % SIDE * RUN;
  kiln_sync();
  KILN_FOR (piece, PIECES) {
    KILN_FOR (i, OWN_ROWS)
      kiln_store_values(COMPUTE, &shared->rows[own_row(i)][d], acc[piece][i], RUN);
    KILN_NO_UNROLL
    for (int i = 0; i < OWN_ROWS; i++) {
      const row own = row_at(args, by, w, own_row(i));
      if (own.has_result)
        store_run(&args->pass[by].result[which], result_offset(args, by, which, w, own),
                  w->slice * SLICE + piece * DEPTH + d, dim, &shared->rows[own_row(i)][d]);
    }
  }
}

#define EACH_ITEM(w, args, by)                                                                     \
  KILN_NO_UNROLL                                                                                   \
  for (kiln_index item_ = kiln_block(); item_ < (args)->pass[by].items; item_ += kiln_blocks())    \
    if (find_work(args, by, TILE_N, item_, &(w)))

#endif
