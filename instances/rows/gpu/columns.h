/* dscale and dbias. A thread sums its own columns over a slab's rows, as it writes their dx. The
 * block then leaves one sum for each column in the workspace, and a last kernel adds the slabs'. */
#ifndef KILN_ROWS_GPU_COLUMNS_H
#define KILN_ROWS_GPU_COLUMNS_H

#include "rows/gpu/job.h"

typedef struct column_sums {
  terms of[CHUNKS][ALONG];
} column_sums;

static inline real *slab_sums(const rows_args *args) {
  return (real *)(args->workspace + args->sums_at);
}

/* The sums of dscale, or of dbias, for as many columns as one chunk of each lane has. A ragged
 * row's chunks start after its head, so they straddle these windows. */
KILN_GLUE void store_window(const rows_args *args, const job *on, const column_sums *sums,
                            int window, bool dbias, real *slab) {
  KILN_SHARED(real, staged, FORMULA_HAS(SUMS_COLUMNS) ? BLOCK * ALONG : 1);
  const int width = args->grid.lanes * ALONG;
  const kiln_index first = on->begin * ALONG + window * width, length = (kiln_index)args->length,
                   end = RAGGED
                             ? length
                             : kiln_min(length, (on->begin + (kiln_index)args->grid.span) * ALONG);
  kiln_sync();
  EACH_CHUNK (chunk, at, args, on, 0) {
    if (chunk != window && !(RAGGED && (chunk + 1 == window || chunk >= DEPTH)))
      continue;
    KILN_FOR (e, ALONG) {
      const int column = (int)(at.k + e - first);
      if (e < at.width && (!RAGGED || (column >= 0 && column < width)))
        staged[on->group * width + column] =
            dbias ? sums->of[chunk][e].second : sums->of[chunk][e].value;
    }
  }
  kiln_sync();
  const int groups = (int)kiln_min(args->grid.groups, (kiln_index)args->rows / OWN_ROWS -
                                                          on->tile * args->grid.groups);
  KILN_NO_UNROLL
  for (int column = kiln_thread(); column < width && first + column < end; column += BLOCK) {
    real sum = 0;
#pragma clang loop unroll_count(4)
    for (int group = 0; group < groups; group++)
      sum += staged[group * width + column];
    slab[first + column] = sum;
  }
}

/* `on` is the job of the slab's first tile. */
KILN_GLUE void store_slab(const rows_args *args, const job *on, const column_sums *sums) {
  real *first = slab_sums(args) + on->tile * args->length;
  KILN_FOR (window, DEPTH + RAGGED) {
    store_window(args, on, sums, window, false, first);
    if (reduction_of(args) == ROWS_ADD_TWO)
      store_window(args, on, sums, window, true, first + args->columns.dbias);
  }
}

/* A block takes `across` neighbouring columns, and its other threads share out the slabs. */
static inline void add_slabs(const rows_args *args, int block) {
  enum { AT_ONCE = 8 };
  KILN_SHARED(double, staged, 2 * BLOCK);
  const rows_columns *columns = &args->columns;
  const int shift = __builtin_ctz((unsigned)columns->across), lanes = BLOCK >> shift;
  const bool both = reduction_of(args) == ROWS_ADD_TWO;
  for (int64_t first = (int64_t)block << shift; first < columns->count;
       first += (int64_t)kiln_blocks() << shift) {
    const int64_t column = first + (kiln_thread() & (columns->across - 1));
    double dscale = 0, dbias = 0;
    KILN_NO_UNROLL
    for (int64_t slab = kiln_thread() >> shift; column < columns->count && slab < columns->slabs;
         slab += AT_ONCE * lanes) {
      terms loaded[AT_ONCE], batch = {0};
      KILN_FOR (i, AT_ONCE) {
        const bool inside = slab + i * lanes < columns->slabs;
        const int64_t at = ((slab + i * lanes) * columns->count + column) * columns->stride;
        loaded[i] = (terms){inside ? slab_sums(args)[at] : 0,
                            inside && both ? slab_sums(args)[at + columns->dbias] : 0};
      }
      KILN_FOR (i, AT_ONCE)
        batch = (terms){batch.value + loaded[i].value, batch.second + loaded[i].second};
      dscale += batch.value;
      dbias += batch.second;
    }
    KILN_NO_UNROLL
    for (int half = BLOCK / 2; half >= columns->across; half /= 2) {
      if (kiln_thread() >= half && kiln_thread() < 2 * half) {
        staged[kiln_thread()] = dscale;
        staged[BLOCK + kiln_thread()] = dbias;
      }
      kiln_sync();
      dscale += kiln_thread() < half ? staged[kiln_thread() + half] : 0;
      dbias += kiln_thread() < half ? staged[BLOCK + kiln_thread() + half] : 0;
    }
    if (kiln_thread() < columns->across && column < columns->count) {
      store_column(args, ROWS_DSCALE, (kiln_index)column, dscale);
      store_column(args, ROWS_DBIAS, (kiln_index)column, dbias);
    }
    kiln_sync();
  }
}

#if SUMS_SLABS
KILN_KERNEL(columns, rows_args) {
  kiln_admit_launch();
  kiln_await_launch();
  add_slabs(args, kiln_block());
}
#endif

#endif
