/* Threads share out tiles. Where rows are cut into parts, or share their statistics, the team folds
 * all the parts, then finishes the rows, and then applies them. */
#include "rows/cpu/across.h"
#include "rows/cpu/along.h"

typedef enum stage { WHOLE, FOLD, APPLY } stage;

typedef struct task {
  stage which;
  int64_t tile, part;
  kiln_span elements;
  real *slab;
} task;

/* These have settings of their own. A sweep's would no longer be constants, once a call had them.
 */
static row begun_row(const rows_args *args, int64_t number) {
  const settings with = settings_for(args, args->reduction);
  return begin_row(args, &with, number);
}

static row finished_row(const rows_args *args, int64_t number, row begun, partial all,
                        bool stores) {
  const settings with = settings_for(args, args->reduction);
  return finish_row(args, &with, number, begun, all, stores);
}

KILN_GLUE void take_row(worker *by, rows_reduction how, const settings *with, const task *on) {
  const rows_args *args = by->args;
  if (args->length > 0)
    move_to_row(by, on->tile);
  row own = on->which == APPLY ? finished_rows(args)[on->tile] : begun_row(args, on->tile);
  if (on->which != APPLY && FORMULA_HAS(REDUCES)) {
    const partial all = fold_along(by, how, with, on->tile, own, on->elements);
    if (on->which == FOLD)
      *partial_at(args, on->part, on->tile) = weighted(&own, all);
    else
      own = finished_row(args, on->tile, own, all, true);
  }
  if (on->which != FOLD && FORMULA_HAS(WRITES))
    apply_along(by, with, on->tile, own, on->elements, on->slab);
}

/* No tile crosses the end of a run of evenly spaced rows. */
KILN_GLUE void take_tile(worker *by, rows_reduction how, const settings *with, const task *on,
                         tile_state *tile) {
  const rows_args *args = by->args;
  const int64_t width = args->grid.groups, in_run = kiln_ceil_div(args->run, width),
                within = on->tile % in_run * width;
  const int64_t first = on->tile / in_run * args->run + within,
                count = kiln_min(width, args->run - within);
  move_to_row(by, first);
  KILN_NO_UNROLL
  for (int64_t i = 0; i < count && (on->which != FOLD || FORMULA_HAS(FOLDS_BY_ROW)); i++)
    set_row(tile, i,
            on->which == APPLY ? finished_rows(args)[first + i] : begun_row(args, first + i));
  if (on->which != APPLY && FORMULA_HAS(REDUCES)) {
    fold_across(by, how, with, tile, first, count, on->elements);
    KILN_NO_UNROLL
    for (int64_t i = 0; i < count; i++) {
      const partial all = narrowed(how, total_in(tile, i));
      const row begun = on->which != FOLD || FORMULA_HAS(FOLDS_BY_ROW) ? row_in(tile, i) : (row){0};
      if (on->which == FOLD)
        *partial_at(args, on->part, first + i) = weighted(&begun, all);
      else
        set_row(tile, i, finished_row(args, first + i, begun, all, true));
    }
  }
  if (on->which != FOLD && FORMULA_HAS(WRITES))
    apply_across(by, with, tile, first, count, on->elements, on->slab);
}

static real *cleared_slab(const rows_args *args, int64_t slab, kiln_span part) {
  real *sums = slab_sums(args, slab);
  for (int plane = 0; plane <= has_tensor(args, ROWS_DBIAS); plane++)
    __builtin_memset(sums + plane * args->columns.dbias + part.begin, 0,
                     (size_t)(part.end - part.begin) * sizeof(real));
  return sums;
}

/* A thread's tasks are neighbours in memory: across rows, the same part of each tile. */
KILN_GLUE void sweep_by(rows_reduction how, worker *by, tile_state *tile, kiln_span mine,
                        stage which) {
  const rows_args *args = by->args;
  const rows_grid *grid = &args->grid;
  const settings with = settings_for(args, how);
  for (int64_t work = mine.begin; work < mine.end; work++) {
    int64_t minor = work;
    const int64_t major = kiln_divmod(&minor, args->across ? args->slabs : args->parts);
    const int64_t part = args->across ? major : minor, slab = args->across ? minor : major;
    task on = {which, .part = part,
               .elements = {part * grid->span, kiln_min((part + 1) * grid->span, args->length)}};
    kiln_span tiles = {slab, slab + 1};
    if (FORMULA_HAS(SUMS_COLUMNS) && has_tensor(args, ROWS_DSCALE)) {
      tiles = kiln_part_of(grid->tiles, slab, grid->slabs);
      on.slab = which != FOLD && args->length > 0 ? cleared_slab(args, slab, on.elements) : NULL;
    }
    for (on.tile = tiles.begin; on.tile < tiles.end; on.tile++) {
      if (args->across)
        take_tile(by, how, &with, &on, tile);
      else
        take_row(by, how, &with, &on);
    }
  }
}

/* Each reduction that the formula has gets code of its own, in which it is a constant. */
#define SWEEP_IF(how)                                                                              \
  if (FORMULA_REDUCTIONS >> (how) & 1 && (REAL_TYPE == KILN_F64 || !on_integers(how)) &&           \
      args->reduction == (how))                                                                    \
    sweep_by(how, &by, &tile, mine, which);

__attribute__((noinline)) static void sweep(const rows_args *args, const kiln_team *team,
                                            rows_function *function, stage which) {
  const kiln_span mine = kiln_team_part(team, args->grid.slabs * args->grid.parts);
  worker by;
  tile_state tile;
  by.args = args;
  by.function = function;
  for (int role = 0; role < ROWS_FUSED; role++)
    by.size[role] = kiln_type_size(args->tensor[role].type);
  ROWS_EACH_REDUCTION(SWEEP_IF)
}

static void finish_rows(const rows_args *args, const kiln_team *team) {
  const rows_reduction how = args->reduction;
  const int64_t members = args->members.size;
  const kiln_span mine = kiln_team_part(team, args->rows / members);
  for (int64_t first = mine.begin * members; first < mine.end * members; first += members) {
    total all = empty_total(how);
    for (int64_t number = first; number < first + members; number++)
      for (int64_t part = 0; part < args->grid.parts; part++)
        all = merge_total(how, all, member_total(how, *partial_at(args, part, number)));
    for (int64_t number = first; number < first + members; number++) {
      const row finished =
          finished_row(args, number, begun_row(args, number), narrowed(how, all), number == first);
      if (FORMULA_HAS(WRITES))
        finished_rows(args)[number] = finished;
    }
  }
}

static void add_slabs(const rows_args *args, const kiln_team *team, int role, int64_t past) {
  enum { AT_ONCE = 256 };
  const rows_columns *columns = &args->columns;
  const kiln_span mine = kiln_team_part(team, columns->count);
  for (int64_t first = mine.begin; first < mine.end && has_tensor(args, role); first += AT_ONCE) {
    const int64_t count = kiln_min(AT_ONCE, mine.end - first);
    double sums[AT_ONCE] = {0};
    for (int64_t slab = 0; slab < columns->slabs; slab++) {
      const real *from =
          slab_sums(args, 0) + (slab * columns->count + first) * columns->stride + past;
      KILN_SIMD_FOR (i, count)
        sums[i] += from[i * (FORMULA_HAS(GROUPS) ? ROWS_PARTIAL_FIELDS : 1)];
    }
    for (int64_t i = 0; i < count; i++)
      store_column(args, role, first + i, sums[i]);
  }
}

void rows_frame(const rows_args *args, const kiln_team *team, rows_function *function) {
  const bool staged = FORMULA_HAS(GROUPS) || (FORMULA_HAS(REDUCES) && args->grid.parts > 1);
  sweep(args, team, function, staged ? FOLD : WHOLE);
  if (staged) {
    team->barrier();
    finish_rows(args, team);
  }
  if (staged && FORMULA_HAS(WRITES)) {
    team->barrier();
    sweep(args, team, function, APPLY);
  }
  if ((FORMULA_HAS(SUMS_COLUMNS) || FORMULA_HAS(GROUPS)) && has_tensor(args, ROWS_DSCALE)) {
    team->barrier();
    add_slabs(args, team, ROWS_DSCALE, 0);
    add_slabs(args, team, ROWS_DBIAS, args->columns.dbias);
  }
}
