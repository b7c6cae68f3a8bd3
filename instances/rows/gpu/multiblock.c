/* Blocks share out the parts of a row, and merge them through the workspace. */
#include "rows/gpu/sweep.h"

KILN_KERNEL(fold, rows_args) {
  sweep(args, FOLD);
}

/* Sums are totalled in f64. What has a pivot is as accurate in the compute type, and far quicker.
 */
static inline bool needs_totals(rows_reduction how) {
  return REAL_TYPE == KILN_F32 && (how == ROWS_ADD || how == ROWS_ADD_TWO);
}

/* The whole wave makes this call. */
static inline total merge_totals(rows_reduction how, total own, int lanes) {
  if (!needs_totals(how))
    return widened(how, merge_lanes(how, narrowed(how, own), lanes));
  EACH_LEVEL (apart, lanes)
    own = add_total(how, own,
                    (total){0, KILN_SHUFFLE_XOR(own.sum, apart),
                            has_other(how) ? KILN_SHUFFLE_XOR(own.other, apart) : 0});
  return own;
}

/* This thread's share of the parts of the rows that have one statistic. */
static inline total merge_parts(const rows_args *args, kiln_index first_row, int lane) {
  enum { AT_ONCE = GENERAL ? 1 : 4 };
  const rows_reduction how = reduction_of(args);
  const kiln_index count = (kiln_index)(args->members.size * args->grid.parts);
  total sums = empty_total(how);
  partial others = empty_partial(how);
  KILN_NO_UNROLL
  for (kiln_index first = lane; first < count; first += AT_ONCE * args->finishers) {
    partial loaded[AT_ONCE];
    KILN_FOR (i, AT_ONCE) {
      /* Past the end it loads the first again, so that no load waits behind a branch. */
      kiln_index member = first + i * args->finishers < count ? first + i * args->finishers : first;
      const kiln_index part = kiln_divmod(&member, args->members);
      loaded[i] = *partial_at(args, part, first_row + member);
    }
    KILN_FOR (i, AT_ONCE) {
      const total term = member_total(how, loaded[i]);
      if (first + i * args->finishers < count && needs_totals(how))
        sums = add_total(how, sums, term);
      else if (first + i * args->finishers < count)
        others = merge_partial(how, others, narrowed(how, term));
    }
  }
  return needs_totals(how) ? sums : widened(how, others);
}

/* Every one of the finishers gets the result. */
static inline total merge_finishers(const rows_args *args, total own) {
  KILN_SHARED(total, by_wave, (BLOCK + KILN_WAVE - 1) / KILN_WAVE);
  const int waves = (int)kiln_min(args->finishers, BLOCK) / KILN_WAVE;
  own = merge_totals(reduction_of(args), own, (int)kiln_min(args->finishers, KILN_WAVE));
  if (waves <= 1)
    return own;
  kiln_sync(); /* the rows before may still be read */
  if (kiln_lane() == 0)
    by_wave[kiln_wave()] = own;
  kiln_sync();
  return merge_totals(reduction_of(args),
                      by_wave[(kiln_wave() & -waves) + (kiln_lane() & (waves - 1))], waves);
}

KILN_KERNEL(finish, rows_args) {
  kiln_admit_launch();
  const rows_reduction how = reduction_of(args);
  const settings with = settings_of(args, how, type_of(args, ROWS_SECOND));
  const int lane = kiln_thread() & (args->finishers - 1),
            shift = __builtin_ctz((unsigned)args->finishers);
  const kiln_index members = (kiln_index)args->members.size,
                   sets = kiln_divide((kiln_index)args->rows, args->members);
  KILN_NO_UNROLL
  for (int64_t first = (int64_t)kiln_block() * (BLOCK >> shift); first < sets;
       first += (int64_t)kiln_blocks() * (BLOCK >> shift)) {
    const kiln_index set = (kiln_index)first + (kiln_thread() >> shift);
    /* No kernel of the plan writes a row's own inputs, so they are read before the wait. */
    row begun =
        begin_row(args, &with, set < sets ? set * members + kiln_min(lane, members - 1) : 0);
    kiln_await_launch();
    const total own = set < sets ? merge_parts(args, set * members, lane) : empty_total(how);
    const partial all = narrowed(how, merge_finishers(args, own));
    KILN_NO_UNROLL
    for (kiln_index member = lane; set < sets && member < members; member += args->finishers) {
      const kiln_index number = set * members + member;
      begun = member == lane ? begun : begin_row(args, &with, number);
      /* NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): only formulas that write use it */
      const row finished = finish_row(args, &with, number, begun, all, member == 0);
      if (FORMULA_HAS(WRITES))
        finished_rows(args)[number] = finished;
    }
  }
  kiln_await_launch();
  /* A group norm's partial results are its channels' sums too. The last blocks are the idle ones.
   */
  if (FORMULA_HAS(GROUPS) && how == ROWS_ADD_TWO)
    add_slabs(args, kiln_blocks() - 1 - kiln_block());
}

#if FORMULA_HAS(WRITES)
/* Nothing before it writes its inputs, so it loads them before it waits. */
KILN_KERNEL(apply, rows_args) {
  kiln_admit_launch();
  sweep(args, APPLY);
}
#endif
