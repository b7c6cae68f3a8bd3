/* A block's passes over its tiles: it folds each row's elements into a partial result, finishes the
 * row, and applies the row's coefficients to the elements. An instance that HOLDS its rows has one
 * slice of them, which stays in registers from the first pass to the last. */
#ifndef KILN_ROWS_GPU_SWEEP_H
#define KILN_ROWS_GPU_SWEEP_H

#include "rows/gpu/across.h"
#include "rows/gpu/along.h"
#include "rows/gpu/columns.h"
#include "rows/gpu/prefetch.h"

/* A kernel does it all, or the part before or after a kernel that merges the parts of rows. */
typedef enum stage { WHOLE, FOLD, APPLY } stage;

/* A plan's first kernel waits as late as it can. Only then may the plan's next one start, so those
 * may read the problem's inputs without waiting. */
static inline void follow_earlier_work(void) {
  kiln_await_launch();
  kiln_admit_launch();
}

static inline int row_of(int e) {
  return ACROSS ? e : 0;
}

/* The first pass over a slice. */
KILN_GLUE void seek_pivots(const rows_args *args, const settings *with, const job *on,
                           kiln_index step, const slice *held, const row *rows, partial *found) {
  const rows_reduction how = reduction_of(args);
  real origin[OWN_ROWS] = {0}, sought[OWN_ROWS], count = 0;
  KILN_FOR (r, OWN_ROWS)
    sought[r] = empty_partial(how).pivot;
  EACH_CHUNK (chunk, at, args, on, step) {
    const chunk_inputs in = inputs_of(args, on, held, chunk, at);
    KILN_FOR (e, VECTOR) {
      const int r = row_of(e);
      const element one = element_of(args, with, held, &in, chunk, at, e);
      const real value = terms_of(with, &rows[r], &one).value;
      if (r == e && (chunk == 0 || (chunk >= DEPTH && count == 0)))
        origin[r] = value;
      if (e < at.width)
        sought[r] = seek(how, sought[r], sought_of(how, value, origin[r]));
    }
    count += (real)(ACROSS ? 1 : at.width);
  }
  KILN_FOR (r, OWN_ROWS)
    found[r] = pivoted(how, sought[r], origin[r], count);
}

KILN_GLUE void fold_slice(const rows_args *args, const settings *with, const job *on,
                          kiln_index step, const slice *held, const row *rows, partial *into) {
  const rows_reduction how = reduction_of(args);
  partial own[OWN_ROWS];
  KILN_FOR (r, OWN_ROWS)
    own[r] = empty_partial(how);
  if (has_pivot(how))
    seek_pivots(args, with, on, step, held, rows, own);
  EACH_CHUNK (chunk, at, args, on, step) {
    const chunk_inputs in = inputs_of(args, on, held, chunk, at);
    KILN_FOR (e, VECTOR) {
      const int r = row_of(e);
      const element one = element_of(args, with, held, &in, chunk, at, e);
      if (e < at.width)
        own[r] = add_partial(how, own[r],
                             term_of(how, own[r].pivot, terms_of(with, &rows[r], &one), one.place));
    }
  }
  KILN_FOR (r, OWN_ROWS)
    into[r] = HOLDS ? own[r] : merge_partial(how, into[r], own[r]);
}

KILN_GLUE void apply_slice(const rows_args *args, const settings *with, const job *on,
                           kiln_index step, const slice *held, const row *rows, column_sums *sums) {
  EACH_CHUNK (chunk, at, args, on, step) {
    const chunk_inputs in = inputs_of(args, on, held, chunk, at);
    real results[VECTOR], values[VECTOR];
    KILN_FOR (e, VECTOR) {
      const element one = element_of(args, with, held, &in, chunk, at, e);
      values[e] = one.x;
      results[e] = result_of(with, &rows[row_of(e)], &one);
      if (FORMULA_HAS(FUSES_AFTER))
        results[e] = fuse(args, results[e], in.of, e);
      if (FORMULA_HAS(SUMS_COLUMNS)) {
        const terms added = gradients_of(&rows[row_of(e)], &one);
        terms *sum = &sums->of[chunk][ACROSS ? 0 : e];
        *sum = (terms){sum->value + added.value, sum->second + added.second};
      }
    }
    if (is_written(args, ROWS_SUM))
      store_chunk(args, on, ROWS_SUM, at, values);
    store_chunk(args, on, ROWS_RESULT, at, results);
  }
}

KILN_GLUE void begin_rows(const rows_args *args, const settings *with, const job *on, row *rows) {
  if (ACROSS && FORMULA_HAS(BEGINS))
    begin_across(args, with, on, rows);
  else
    KILN_FOR (r, OWN_ROWS)
      rows[r] = begin_row(args, with, on->row);
}

/* With `finishes`, the block or its cluster has seen whole rows. Otherwise it leaves its part's
 * results. */
KILN_GLUE void merge_rows(const rows_args *args, const settings *with, const job *on, bool finishes,
                          const partial *own, row *rows) {
  if (ACROSS) {
    merge_across(args, with, on, finishes, own, rows);
    return;
  }
  const partial all = merge_along(args, reduction_of(args), own[0]);
  const bool leads = on->live && on->lane == 0;
  if (finishes)
    rows[0] = finish_row(args, with, on->row, rows[0], all, leads && on->part == 0);
  else if (leads)
    *partial_at(args, on->part, on->row) = weighted(&rows[0], all);
}

/* Where this kernel has not folded the rows. */
KILN_GLUE void take_rows(const rows_args *args, const settings *with, const job *on, stage which,
                         row *rows) {
  if (which != APPLY) {
    begin_rows(args, with, on, rows);
    return;
  }
  kiln_await_launch();
  KILN_FOR (r, OWN_ROWS)
    rows[r] = finished_rows(args)[on->row + r];
}

/* Each pass reads its rows' own inputs while its first slice is on its way. */
KILN_GLUE void sweep_tile(const rows_args *args, const settings *with, const job *on, stage which,
                          column_sums *sums) {
  const kiln_index steps = HOLDS || which == APPLY ? 1 : (kiln_index)args->grid.steps;
  const bool folds = which != APPLY && FORMULA_HAS(REDUCES);
  slice held;
  row rows[OWN_ROWS] = {0};
  partial own[OWN_ROWS];
  KILN_FOR (r, OWN_ROWS)
    own[r] = empty_partial(reduction_of(args));
  if (!ACROSS && is_clustered(args))
    kiln_cluster_arrive();
  if (which != APPLY)
    follow_earlier_work();
  KILN_NO_UNROLL
  for (kiln_index step = 0; folds && step < steps; step++) {
    if (WIDEN)
      held = (slice){0}; /* or a chunk that is outside would keep the step before in registers */
    load_slice(args, with, on, step, &held);
    if (step == 0 && (which == WHOLE || FORMULA_HAS(FOLDS_BY_ROW)))
      begin_rows(args, with, on, rows);
    fold_slice(args, with, on, step, &held, rows, own);
  }
  if (folds)
    merge_rows(args, with, on, which == WHOLE || (!FORMULA_HAS(WRITES) && args->grid.parts == 1),
               own, rows);
  /* Backwards, since the cache has the end of what was folded. */
  KILN_NO_UNROLL
  for (kiln_index step = steps - 1; step >= 0 && which != FOLD && FORMULA_HAS(WRITES); step--) {
    if (!(HOLDS && folds))
      load_slice(args, with, on, step, &held);
    if (!folds && step == steps - 1)
      take_rows(args, with, on, which, rows);
    apply_slice(args, with, on, step, &held, rows, sums);
  }
  if (ACROSS && is_clustered(args))
    kiln_cluster_wait();
}

KILN_GLUE void sweep_prefetching(const rows_args *args, const settings *with, kiln_index tile,
                                 column_sums *sums) {
  job next = job_of(args, tile, 0);
  follow_earlier_work();
  prefetch_slice(args, &next);
  row begun = begin_row(args, with, next.row);
  share_scale(args, &next);
  KILN_NO_UNROLL
  while (tile < (kiln_index)args->grid.tiles) {
    /* Finding the job again takes fewer registers than keeping it. */
    const job on = job_of(args, (kiln_index)kiln_opaque((uint32_t)tile), 0);
    row rows[OWN_ROWS] = {begun};
    partial own[OWN_ROWS];
    slice held;
    take_prefetched(args, &on, &held);
    /* Past the last tile, a job has nothing to copy. */
    next = job_of(args,
                  kiln_min(tile += (kiln_index)args->grid.slabs, (kiln_index)args->grid.tiles), 0);
    prefetch_slice(args, &next);
    begun = begin_row(args, with, next.row);
    fold_slice(args, with, &on, 0, &held, rows, own);
    merge_rows(args, with, &on, true, own, rows);
    apply_slice(args, with, &on, 0, &held, rows, sums);
  }
}

KILN_GLUE void sweep_slab(const rows_args *args, const settings *with, stage which, kiln_index slab,
                          kiln_index part) {
  column_sums sums = {0};
  kiln_index tile = slab;
  if (PREFETCH) {
    sweep_prefetching(args, with, slab, &sums);
  } else {
    KILN_NO_UNROLL
    do {
      const job on = job_of(args, tile, part);
      sweep_tile(args, with, &on, which, &sums);
    } while (FORMULA_HAS(SUMS_COLUMNS) &&
             (tile += (kiln_index)args->grid.slabs) < (kiln_index)args->grid.tiles);
  }
  if (FORMULA_HAS(SUMS_COLUMNS) && which != FOLD && has_tensor(args, ROWS_DSCALE)) {
    const job on = job_of(args, slab, part);
    store_slab(args, &on, &sums);
  }
}

/* The last kernel starts with what the first read last, which the cache may still have. */
static inline kiln_index slab_of(const rows_args *args, stage which, kiln_index work,
                                 kiln_index works, kiln_index *part) {
  kiln_index rest = which == APPLY ? works - 1 - work : work;
  if (which == APPLY && args->grid.parts > 1) {
    *part = kiln_divmod(&rest, args->slabs);
    return rest;
  }
  *part = rest;
  return kiln_divmod(part, which == APPLY ? args->slices : args->parts);
}

/* A tuned instance refuses a problem unless it can have a block for each piece of work. */
KILN_GLUE void sweep(const rows_args *args, stage which) {
  const settings with = settings_of(args, reduction_of(args), type_of(args, ROWS_SECOND));
  const kiln_index slabs = (kiln_index)args->grid.slabs,
                   works =
                       slabs * (kiln_index)(which == APPLY ? args->grid.slices : args->grid.parts);
  kiln_index work = kiln_block();
  KILN_NO_UNROLL
  do {
    kiln_index part = 0;
    const kiln_index slab = slab_of(args, which, work, works, &part);
    sweep_slab(args, &with, which, slab, part);
  } while (GENERAL && (work += kiln_blocks()) < works);
}

#endif
