/* The passes over one row, whose runs go along it. */
#ifndef KILN_ROWS_CPU_ALONG_H
#define KILN_ROWS_CPU_ALONG_H

#include "rows/cpu/run.h"

/* A run ends where the row's fastest axis does. */
static inline run_place run_along(const rows_args *args, int64_t number, int64_t k, int64_t end) {
  int64_t within = k;
  if (args->k_rank > 1)
    kiln_divmod(&within, args->shape[0]);
  return (run_place){number, k, kiln_min(kiln_min(RUN, end - k), args->shape[0].size - within)};
}

/* A lane's sum stays in memory, so it takes several elements each time. */
enum { BATCH = 4 };

/* Runs a statement in each lane, for the `batch` elements from `i` on, which are LANES apart. The
 * last vector overlaps the one before, and `fresh` is false for an element that has been seen, or
 * that is past a short run's end. `between` runs before each whole batch, which starts at `first`.
 */
#define EACH_IN_LANES(count, between, ...)                                                         \
  do {                                                                                             \
    int first = 0;                                                                                 \
    KILN_NO_UNROLL                                                                                 \
    for (; first + BATCH * LANES <= (count); first += BATCH * LANES) {                             \
      between;                                                                                     \
      KILN_VECTORISE_BY(LANES)                                                                     \
      for (int lane = 0; lane < LANES; lane++) {                                                   \
        const int64_t i = (int64_t)first + lane;                                                   \
        enum { batch = BATCH, fresh = true };                                                      \
        __VA_ARGS__;                                                                               \
      }                                                                                            \
    }                                                                                              \
    KILN_NO_UNROLL                                                                                 \
    for (; first < (count); first += LANES) {                                                      \
      const int last = (int)kiln_max(kiln_min(first, (count) - LANES), 0);                         \
      KILN_VECTORISE_BY(LANES)                                                                     \
      for (int lane = 0; lane < LANES; lane++) {                                                   \
        const int64_t i = (int64_t)last + lane;                                                    \
        const bool fresh = (last + lane >= first) & (last + lane < (int)(count));                  \
        enum { batch = 1 };                                                                        \
        __VA_ARGS__;                                                                               \
      }                                                                                            \
    }                                                                                              \
  } while (0)

/* Halves the lanes until one is left. */
#define EACH_PAIR(lane, other)                                                                     \
  KILN_FOR (lane##_level, __builtin_ctz(LANES))                                                    \
    KILN_FOR (lane, LANES / 2)                                                                     \
      for (int other = (lane) + (LANES / 2 >> lane##_level); (other) < LANES >> lane##_level;      \
           (other) = LANES)

KILN_GLUE real value_at(const settings *with, const row *by, const run *in, int64_t i) {
  const element one = element_of(with, in, i);
  return terms_of(with, by, &one).value;
}

KILN_GLUE real seek_batch(rows_reduction how, const settings *with, const row *by, const run *in,
                          int64_t i, int batch, real origin) {
  real found = sought_of(how, value_at(with, by, in, i), origin);
  KILN_FOR (j, BATCH - 1)
    if (j + 1 < batch)
      found = seek(how, found, sought_of(how, value_at(with, by, in, i + (j + 1) * LANES), origin));
  return found;
}

KILN_GLUE partial seek_pivot(rows_reduction how, const settings *with, const row *by,
                             const run *in) {
  const real origin = value_at(with, by, in, 0), start = empty_partial(how).pivot;
  real sought[LANES];
  KILN_FOR (lane, LANES)
    sought[lane] = start;
  EACH_IN_LANES(in->at.count, (void)0, {
    const real found = seek_batch(how, with, by, in, i, batch, origin);
    sought[lane] = seek(how, sought[lane], fresh ? found : start);
  });
  EACH_PAIR (lane, other)
    sought[lane] = seek(how, sought[lane], sought[other]);
  return pivoted(how, sought[0], origin, (real)in->at.count);
}

KILN_GLUE partial add_batch(rows_reduction how, const settings *with, const row *by, const run *in,
                            int64_t i, int batch, real pivot) {
  partial sum;
  KILN_FOR (j, BATCH) {
    if (j < batch) {
      const element one = element_of(with, in, i + j * LANES);
      const partial term = term_of(how, pivot, terms_of(with, by, &one), one.place);
      sum = j == 0 ? term : add_partial(how, sum, term);
    }
  }
  return sum;
}

static inline void prefetch_batch(const ahead *of, int64_t first) {
  KILN_FOR (tensor, AHEAD)
    KILN_FOR (line, BATCH * LANES / LINE)
      prefetch(of, tensor, first + line * LINE);
}

/* While it adds, it prefetches the next run: the memory would otherwise be idle. */
KILN_GLUE partial fold_run(const worker *owner, rows_reduction how, const settings *with,
                           const row *by, const run *in) {
  const partial none = empty_partial(how),
                start = has_pivot(how) ? seek_pivot(how, with, by, in) : none;
  const ahead next = ahead_of(owner, in->at, in->at.count);
  real sums[LANES], others[LANES];
  KILN_FOR (lane, LANES)
    sums[lane] = start.sum, others[lane] = start.other;
  EACH_IN_LANES(in->at.count, prefetch_batch(&next, first), {
    const partial found = add_batch(how, with, by, in, i, batch, start.pivot);
    const partial added =
        add_partial(how, (partial){0, sums[lane], others[lane]},
                    (partial){0, fresh ? found.sum : none.sum, fresh ? found.other : none.other});
    sums[lane] = added.sum;
    others[lane] = added.other;
  });
  EACH_PAIR (lane, other) {
    const partial added = add_partial(how, (partial){0, sums[lane], others[lane]},
                                      (partial){0, sums[other], others[other]});
    sums[lane] = added.sum, others[lane] = added.other;
  }
  return (partial){start.pivot, sums[0], others[0]};
}

KILN_GLUE partial fold_along(worker *by, rows_reduction how, const settings *with, int64_t number,
                             row begun, kiln_span part) {
  total all = empty_total(how);
  for (int64_t k = part.begin; k < part.end;) {
    const run in = read_run(by, run_along(by->args, number, k, part.end), false, 0);
    const total own = widened(how, fold_run(by, how, with, &begun, &in));
    all = k == part.begin ? own : merge_total(how, all, own);
    k += in.at.count;
  }
  return narrowed(how, all);
}

KILN_GLUE void add_gradients(const rows_args *args, const settings *with, const row *by,
                             const run *in, real *slab) {
  real *dscale = slab + in->at.k, *dbias = dscale + args->columns.dbias;
  const bool both = has_tensor(args, ROWS_DBIAS);
  KILN_SIMD_FOR (i, in->at.count) {
    const element one = element_of(with, in, i);
    dscale[i] += gradients_of(by, &one).value;
  }
  KILN_SIMD_FOR (i, both ? in->at.count : 0) {
    const element one = element_of(with, in, i);
    dbias[i] += gradients_of(by, &one).second;
  }
}

KILN_GLUE real result_at(const settings *with, const row *by, const run *in, int64_t i) {
  const element one = element_of(with, in, i);
  return result_of(with, by, &one);
}

/* `slab` is NULL where there is no dscale. */
KILN_GLUE void apply_along(worker *by, const settings *with, int64_t number, row finished,
                           kiln_span part, real *slab) {
  for (int64_t k = part.begin; k < part.end;) {
    const run in = read_run(by, run_along(by->args, number, k, part.end), true, 0);
    if (FORMULA_HAS(SUMS_COLUMNS) && slab)
      add_gradients(by->args, with, &finished, &in, slab);
    real *results = result_room(by, in.at);
    /* An exponential is a long chain, so several go side by side. */
    const int64_t batched =
        FORMULA_HAS(EXPONENTIATES) ? in.at.count / (2 * LANES) * (2 * LANES) : 0;
    KILN_VECTORISE_BY(2 * LANES)
    for (int64_t i = 0; i < batched; i++)
      results[i] = result_at(with, &finished, &in, i);
    KILN_SIMD_FOR (i, in.at.count - batched)
      results[batched + i] = result_at(with, &finished, &in, batched + i);
    write_outputs(by, &in, results);
    k += in.at.count;
  }
}

#endif
