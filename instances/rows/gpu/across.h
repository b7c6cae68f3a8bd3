/* The merges of a tile whose vectors go across its rows. The threads pass their partial results
 * through shared memory, and then regroup: a few lanes merge each row, and hand its coefficients
 * back the same way. */
#ifndef KILN_ROWS_GPU_ACROSS_H
#define KILN_ROWS_GPU_ACROSS_H

#include "kiln/kernel/cluster.h"
#include "rows/gpu/job.h"
#include "rows/gpu/lanes.h"

enum {
  TILE_ROWS = !ACROSS                                           ? 1
              : CLUSTER > 1 || (FORMULA_HAS(GROUPS) && !STAGED) ? ROWS_MOST_CLUSTERED
                                                                : ROWS_MOST_ACROSS
};

/* Each field in use has a plane of its own. */
static inline real *shared_plane(rows_reduction how, int field) {
  enum { FIELDS = has_pivot(REDUCTION) + has_sum(REDUCTION) + has_other(REDUCTION) };
  KILN_SHARED(real, planes, ACROSS ? FIELDS * BLOCK * VECTOR : 1);
  const int before = field == 0 ? 0 : has_pivot(how) + (field == 2 && has_sum(how));
  return planes + before * BLOCK * VECTOR;
}

static inline void offer(rows_reduction how, int at, partial own) {
  if (has_pivot(how))
    shared_plane(how, 0)[at] = own.pivot;
  if (has_sum(how))
    shared_plane(how, 1)[at] = own.sum;
  if (has_other(how))
    shared_plane(how, 2)[at] = own.other;
}

static inline partial offered(rows_reduction how, int at) {
  return (partial){has_pivot(how) ? shared_plane(how, 0)[at] : 0,
                   has_sum(how) ? shared_plane(how, 1)[at] : 0,
                   has_other(how) ? shared_plane(how, 2)[at] : 0};
}

static inline row *shared_rows(void) {
  KILN_SHARED(row, coefficients, FORMULA_HAS(WRITES) ? TILE_ROWS : 1);
  return coefficients;
}

static inline void take_shared_rows(const job *on, row rows[OWN_ROWS]) {
  kiln_sync();
  KILN_FOR (r, OWN_ROWS)
    rows[r] = shared_rows()[on->group * OWN_ROWS + r];
}

static inline int tile_width(const rows_args *args) {
  return args->grid.groups * OWN_ROWS;
}

KILN_GLUE void begin_across(const rows_args *args, const settings *with, const job *on,
                            row rows[OWN_ROWS]) {
  const kiln_index first = on->tile * tile_width(args);
  sync_with_job_before();
  KILN_NO_UNROLL
  for (int in_tile = kiln_thread();
       in_tile < tile_width(args) && first + in_tile < (kiln_index)args->rows; in_tile += BLOCK)
    shared_rows()[in_tile] = begin_row(args, with, first + in_tile);
  take_shared_rows(on, rows);
}

/* The row that some lanes merge. */
typedef struct merged_row {
  int in_tile;
  kiln_index number;
  bool exists, leads;
} merged_row;

/* The whole block makes this call, with every row of the tile in it. */
static inline partial merge_blocks(const rows_args *args, rows_reduction how, merged_row at,
                                   partial own) {
  KILN_SHARED(partial, by_row, CLUSTER > 1 ? TILE_ROWS : 1);
  if (at.leads)
    by_row[at.in_tile] = own;
  kiln_cluster_sync();
  own = MERGE_ENTRIES(how, args->mergers, rank, at.exists ? (int)args->grid.parts : 0,
                      *(const partial *)kiln_cluster_map(by_row + at.in_tile, rank));
  /* No block may end while another reads it. */
  kiln_cluster_arrive();
  return own;
}

/* Likewise. Each row's own sums are also its terms of dscale and dbias. */
static inline partial merge_members(const rows_args *args, rows_reduction how, const job *on,
                                    merged_row at, partial own) {
  KILN_SHARED(partial, by_member, FORMULA_HAS(GROUPS) && !STAGED ? TILE_ROWS : 1);
  if (at.leads)
    by_member[at.in_tile] =
        narrowed(how, member_total(how, weighted(shared_rows() + at.in_tile, own)));
  if (at.leads && on->part == 0 && has_tensor(args, ROWS_DSCALE))
    *partial_at(args, 0, at.number) = own;
  kiln_sync();
  const int members = (int)args->members.size,
            first = (int)kiln_divide(at.in_tile, args->members) * members;
  return MERGE_ENTRIES(how, args->mergers, member, at.exists ? members : 0,
                       by_member[first + member]);
}

/* With `finishes`, the block or its cluster has seen whole rows. Otherwise it leaves its part's
 * results. */
KILN_GLUE void merge_across(const rows_args *args, const settings *with, const job *on,
                            bool finishes, const partial own[OWN_ROWS], row rows[OWN_ROWS]) {
  const rows_reduction how = reduction_of(args);
  const int width = tile_width(args), shift = __builtin_ctz((unsigned)args->mergers);
  sync_with_job_before();
  KILN_FOR (r, OWN_ROWS)
    offer(how, kiln_thread() * OWN_ROWS + r, own[r]);
  kiln_sync();
  KILN_NO_UNROLL
  for (int first = 0; first < width; first += BLOCK >> shift) {
    merged_row at = {.in_tile = first + (kiln_thread() >> shift)};
    at.number = on->tile * width + at.in_tile;
    at.exists = at.in_tile < width && at.number < (kiln_index)args->rows;
    at.leads = at.exists && (kiln_thread() & (args->mergers - 1)) == 0;
    partial all = MERGE_ENTRIES(how, args->mergers, lane, at.exists ? args->grid.lanes : 0,
                                offered(how, lane * width + at.in_tile));
    if (is_clustered(args))
      all = merge_blocks(args, how, at, all);
    if (FORMULA_HAS(GROUPS) && !STAGED)
      all = merge_members(args, how, on, at, all);
    if (at.leads && !finishes)
      *partial_at(args, on->part, at.number) =
          weighted(shared_rows() + (FORMULA_HAS(GROUPS) ? at.in_tile : 0), all);
    if (!at.leads || !finishes)
      continue;
    kiln_index member = FORMULA_HAS(GROUPS) ? at.in_tile : 0;
    kiln_divmod(&member, args->members);
    /* NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): only formulas that write use these */
    row *shared = shared_rows() + (FORMULA_HAS(WRITES) ? at.in_tile : 0);
    const row finished = finish_row(args, with, at.number, FORMULA_HAS(BEGINS) ? *shared : (row){0},
                                    all, on->part == 0 && member == 0);
    /* NOLINTEND(clang-analyzer-deadcode.DeadStores) */
    if (FORMULA_HAS(WRITES))
      *shared = finished;
  }
  if (finishes && FORMULA_HAS(WRITES))
    take_shared_rows(on, rows);
}

#endif
