/* How an instance cuts a problem into tiles and parts. */
#ifndef KILN_ROWS_GPU_GRID_H
#define KILN_ROWS_GPU_GRID_H

#include "rows/planning.h"

/* Rounding errors grow with the terms that a thread adds one after another in f32. */
enum { MOST_STEPS = 256, MOST_SLAB_TILES = 1024 };
/* Up to here an f32 counts exactly. */
#define MOST_IN_BLOCK ((int64_t)1 << 24)

static inline bool is_across(const kiln_params *p) {
  return p->vector_dim == 0;
}

static inline int64_t power_above(int64_t count) {
  return count <= 1 ? 1 : (int64_t)1 << (64 - __builtin_clzll((uint64_t)count - 1));
}

static inline int64_t clamped(int64_t value, int64_t least, int64_t most) {
  return kiln_min(kiln_max(value, least), most);
}

/* The blocks that the device holds at a time. */
static inline int64_t full_grid(const kiln_request *request) {
  const kiln_params *p = request->params;
  return (int64_t)request->machine->units * p->resident;
}

static inline int64_t vectors_in_row(const rows_form *form, const kiln_params *p) {
  return is_across(p) ? form->length : form->length / p->vector;
}

/* A row gets the fewest threads that hold it, or more while that leaves units idle. */
static inline void arrange_along(const kiln_request *request, rows_grid *grid) {
  const rows_form *form = request->form;
  const kiln_params *p = request->params;
  const int64_t vectors = vectors_in_row(form, p), wave = request->machine->wave;
  const int64_t least = p->ragged ? p->vector : kiln_min(4, power_above(vectors) / 2);
  int64_t lanes =
      clamped(power_above(kiln_ceil_div(vectors, p->depth)), kiln_max(least, 1), p->block);
  /* Where the rows are inner, neighbouring threads had better take neighbouring rows. */
  if (p->vector == 1 && rows_are_inner(form))
    lanes = kiln_min(lanes, p->sums_columns ? wave : 1);
  while (lanes < p->block && lanes < vectors &&
         kiln_ceil_div(form->rows, p->block / lanes) < request->machine->units)
    lanes *= 2;
  grid->lanes = (int)lanes;
  grid->groups = (int)(p->block / lanes);
  grid->tiles = kiln_ceil_div(form->rows, grid->groups);
}

/* Tiles across rows, in vectors. One `line` of the cache is enough to keep the memory busy. */
typedef struct widths {
  int64_t all, line, most;
  int64_t holding; /* the widest whose rows one block holds */
} widths;

/* Whole groups of channels: the narrowest tile of half a line, or a wider one if enough remain. */
static inline int64_t width_of_groups(const kiln_request *request, widths of) {
  const rows_form *form = request->form;
  const kiln_params *p = request->params;
  const int64_t unit = form->members / kiln_min(p->vector, form->members & -form->members);
  const int64_t narrowest = kiln_round_up(kiln_max(of.line / 2, 1), unit),
                wider = kiln_round_up(of.line, unit);
  const bool held = !p->holds || p->block / wider * p->depth * p->cluster >= form->length;
  const bool enough = of.all / wider >= request->machine->units;
  return held && enough && wider <= of.most ? wider : narrowest;
}

static inline int64_t width_of_rows(const kiln_request *request, widths of) {
  const kiln_params *p = request->params;
  /* Narrow tiles need few parts, which saves most where there is little to read. Many rows make
   * one wave of wide tiles, which have few lanes to merge. */
  const bool large =
      bytes_in(request->form, ROWS_X, ROWS_SECOND) > (double)request->machine->cache_bytes;
  int64_t width = of.holding / of.line * of.line;
  if (!p->holds)
    width = kiln_max(kiln_max(width, power_above(of.all / full_grid(request))),
                     of.line * (large || of.all <= 2 * of.line ? 2 : 1));
  else if (width == 0)
    width = p->staged && of.holding < of.line / 2 ? of.line : kiln_max(of.line / 2, 1);
  width = kiln_min(width, of.most);
  while (!p->staged && width >= of.line && width > 1 &&
         kiln_ceil_div(of.all, width) * p->cluster < request->machine->units)
    width /= 2;
  /* A few tiles share the rows evenly. */
  const int64_t even = kiln_ceil_div(of.all, kiln_ceil_div(of.all, width));
  return even == of.all ? even : kiln_min(width, kiln_round_up(even, kiln_max(of.line / 4, 1)));
}

static inline int64_t most_across(const kiln_request *request) {
  const kiln_params *p = request->params;
  if (p->cluster > 1 || (p->grouped && !p->staged))
    return kiln_min(p->block, ROWS_MOST_CLUSTERED / p->vector);
  return writes_elements(request->form) ? kiln_min(p->block, ROWS_MOST_ACROSS / p->vector)
                                        : p->block;
}

static inline void arrange_across(const kiln_request *request, rows_grid *grid) {
  const rows_form *form = request->form;
  const kiln_params *p = request->params;
  const widths of = {form->rows / p->vector,
                     kiln_min(128 / (p->vector * kiln_type_size(p->x_type)), 32),
                     most_across(request), p->block / kiln_ceil_div(form->length, p->depth)};
  const int64_t width =
      p->grouped && !p->staged ? width_of_groups(request, of) : width_of_rows(request, of);
  grid->groups = (int)kiln_min(width, p->block);
  grid->lanes = (int)kiln_min(p->block / grid->groups, form->length);
  grid->tiles = kiln_ceil_div(of.all, width);
}

static inline int64_t wanted_parts(const kiln_request *request, const rows_grid *grid) {
  const rows_form *form = request->form;
  const kiln_params *p = request->params;
  const int64_t slice = (int64_t)grid->lanes * p->depth, vectors = vectors_in_row(form, p);
  const int64_t holding = kiln_max(1, kiln_ceil_div(vectors, slice)),
                filling = full_grid(request) / kiln_max(grid->tiles, 1);
  if (form->reduction == ROWS_NONE || (p->sums_columns && p->staged))
    return holding;
  /* A row that is read twice gets all the blocks that it can, so that the cache holds it. */
  if (!p->staged)
    return kiln_min(p->cluster, writes_elements(form) ? holding : clamped(filling, 1, holding));
  const int64_t bounded =
      kiln_max(kiln_ceil_div(holding, MOST_STEPS), kiln_ceil_div(form->length, MOST_IN_BLOCK / 2));
  /* One wave of blocks may land unevenly on the units. A long reduction evens that out with more.
   */
  const int64_t waves = is_across(p) || writes_elements(form)
                            ? 1
                            : clamped(holding / kiln_max(16 * filling, 1), 1, 8);
  return clamped(waves * filling, p->general ? 1 : bounded, holding);
}

static inline void cut_rows(const kiln_request *request, int64_t parts, rows_grid *grid) {
  const kiln_params *p = request->params;
  const int64_t vectors = kiln_max(1, vectors_in_row(request->form, p)),
                slice = (int64_t)grid->lanes * p->depth, even = kiln_ceil_div(vectors, parts);
  grid->slices = kiln_ceil_div(vectors, slice);
  grid->steps = kiln_ceil_div(even, slice);
  grid->span =
      p->staged ? slice : kiln_min(kiln_round_up(even, is_across(p) ? 1 : 8), grid->steps * slice);
  grid->parts = kiln_ceil_div(vectors, p->staged ? grid->steps * slice : grid->span);
  grid->slabs = grid->tiles;
  if ((sums_columns(request->form) || p->prefetch) && grid->tiles > 0) {
    /* Blocks stay for many tiles, and take the same number of them. */
    const int64_t at_once = kiln_max(1, full_grid(request) / grid->parts);
    const int64_t slabs = at_once * kiln_ceil_div(grid->tiles, at_once * MOST_SLAB_TILES);
    grid->slabs = kiln_ceil_div(grid->tiles, kiln_ceil_div(grid->tiles, slabs));
    /* A thread's ragged rows must all start at one place in a vector, so that it keeps its columns.
     */
    const int64_t unit = p->ragged ? kiln_ceil_div(p->vector, grid->groups) : 1;
    if (grid->slabs % unit != 0 && grid->slabs < grid->tiles)
      grid->slabs =
          kiln_min(kiln_min(kiln_round_up(grid->slabs, unit), kiln_max(slabs / unit, 1) * unit),
                   grid->tiles);
  }
}

/* Whether a kernel merges the parts. With one part, a row that has only a result needs none. */
static inline bool merges_parts(const kiln_request *request, const rows_grid *grid) {
  const kiln_params *p = request->params;
  return p->staged && (grid->parts > 1 || writes_elements(request->form));
}

static inline workspace_layout workspace_for(const kiln_request *request, const rows_grid *grid) {
  const kiln_params *p = request->params;
  /* A block that has whole groups leaves just each row's sums, for dscale. */
  if (p->grouped && !p->staged && rows_has(request->form, ROWS_DSCALE))
    return layout_of(request->form, &(rows_grid){.parts = 1}, true, kiln_type_size(p->compute));
  return layout_of(request->form, grid, merges_parts(request, grid), kiln_type_size(p->compute));
}

static inline rows_grid grid_of(const kiln_request *request) {
  const kiln_params *p = request->params;
  rows_grid grid = {0};
  (is_across(p) ? arrange_across : arrange_along)(request, &grid);
  cut_rows(request, wanted_parts(request, &grid), &grid);
  if (p->general && !p->sums_columns && !fits_workspace(request, workspace_for(request, &grid)))
    cut_rows(request, 1, &grid);
  return grid;
}

#endif
