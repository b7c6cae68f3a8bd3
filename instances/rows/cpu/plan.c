#include "rows/planning.h"

/* The cut follows from the problem alone, so that results do not depend on the threads. */
enum {
  ENOUGH_JOBS = 64,
  LEAST_PART = 1 << 15,
  LEAST_SPAN = 512,
  LEAST_SLAB_ROWS = 32,
  MOST_SLAB_TILES = 256
};

static int real_bytes(const kiln_request *request) {
  return ((const kiln_params *)request->params)->general ? 8 : 4;
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const rows_form *form = request->form;
  if (((const kiln_params *)request->params)->general)
    return true;
  KILN_REQUIRE(form->compute == KILN_F32, "the problem computes in %s, and the instance in f32",
               kiln_type_name(form->compute));
  KILN_REQUIRE(form->length < INT32_MAX, "a row of %" PRId64 " passes its limit of 2^31",
               form->length);
  return true;
}

/* Short rows are taken several at a time, even though that gathers them. */
static bool goes_across(const rows_form *form) {
  if (form->length == 0 || form->run < 4)
    return false;
  return rows_are_inner(form) || (form->shape[0] < 8 && form->run > form->shape[0]);
}

static bool is_staged(const rows_form *form, const rows_grid *grid) {
  return form->channels || (form->reduction != ROWS_NONE && grid->parts > 1);
}

static workspace_layout workspace_for(const kiln_request *request, const rows_grid *grid) {
  return layout_of(request->form, grid, is_staged(request->form, grid), real_bytes(request));
}

static rows_grid grid_with(const kiln_request *request, bool splits) {
  const rows_form *form = request->form;
  rows_grid grid = {.tiles = form->rows, .groups = 1};
  if (goes_across(form)) {
    const int64_t in_run = kiln_ceil_div(form->run, ROWS_TILE_BYTES / real_bytes(request));
    grid.groups = (int)kiln_round_up(kiln_ceil_div(form->run, in_run), 16);
    grid.tiles = form->rows / form->run * kiln_ceil_div(form->run, grid.groups);
  }
  grid.slabs = grid.tiles;
  if (sums_columns(form))
    grid.slabs = kiln_min(
        grid.tiles, kiln_max(kiln_min(ENOUGH_JOBS, kiln_ceil_div(form->rows, LEAST_SLAB_ROWS)),
                             kiln_ceil_div(grid.tiles, MOST_SLAB_TILES)));
  /* Parts make a row's second pass miss the cache, so they are for very few tiles. */
  const int64_t jobs = writes_elements(form) && !form->channels ? ENOUGH_JOBS / 4 : ENOUGH_JOBS;
  const int64_t parts = kiln_min(jobs / kiln_max(grid.slabs, 1),
                                 form->length / kiln_max(LEAST_PART / grid.groups, LEAST_SPAN));
  grid.span =
      kiln_round_up(kiln_ceil_div(kiln_max(form->length, 1), splits ? kiln_max(parts, 1) : 1), 32);
  grid.parts = kiln_max(1, kiln_ceil_div(form->length, grid.span));
  return grid;
}

static rows_grid grid_of(const kiln_request *request) {
  const rows_grid grid = grid_with(request, true);
  return fits_workspace(request, workspace_for(request, &grid)) ? grid : grid_with(request, false);
}

static double serial_us(const kiln_request *request) {
  const rows_form *form = request->form;
  const kiln_machine *machine = request->machine;
  const bool across = goes_across(form), wide = real_bytes(request) == 8;
  const int axis = across ? ROWS_M(0) : 0;
  const double elements = (double)form->rows * (double)form->length,
               passes = 1 + writes_elements(form);
  const bool exponentials = form->reduction == ROWS_LOGSUMEXP ||
                            form->reduction == ROWS_LOGSUMEXP_ADD || form->reduction == ROWS_NONE;
  double in_vectors = passes * (exponentials ? 14 : 4) + request->function->cost, gathered = 0;
  EACH_ROLE (role, form, ROWS_RESULT) {
    in_vectors += form->tensor[role].type == (wide ? KILN_F64 : KILN_F32) ? 1 : 2 * passes;
    gathered += form->tensor[role].strides[axis] > 1 ? passes : 0;
  }
  const double run = fmax(1, fmin((double)(across ? form->run : form->shape[0]), 512));
  const double cycles = elements * (0.5 * in_vectors * (wide ? 2.5 : 1) / request->lanes +
                                    gathered + 60 * passes / run) +
                        40 * (double)form->rows;
  return 0.1 + kiln_overlap(bytes_in(form, 0, form->roles) * machine->units / machine->bytes_per_us,
                            cycles * machine->wave / machine->instructions_per_us);
}

static double cost(const kiln_request *request) {
  return kiln_cpu_time(request, serial_us(request));
}

static size_t workspace(const kiln_request *request) {
  const rows_grid grid = grid_of(request);
  return workspace_for(request, &grid).end;
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const rows_form *form = request->form;
  const rows_grid grid = grid_of(request);
  rows_args *args = (rows_args *)out->args;
  describe_rows(form, &grid, workspace_for(request, &grid), args);
  args->across = goes_across(form);
  const int64_t jobs = kiln_max(grid.slabs * grid.parts, args->columns.count > 0);
  out->launches[out->launch_count++] = (kiln_launch){
      .blocks = kiln_min(jobs, kiln_cpu_threads(request->machine, serial_us(request)))};
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .workspace = workspace,
                                   .schedule = schedule,
                                   .bind = bind_rows,
                                   ROWS_ARGS_SIZES};
