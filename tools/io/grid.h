/* A layout as a grid of offsets and owners, in text or in SVG. */
#ifndef KILN_TOOLS_GRID_H
#define KILN_TOOLS_GRID_H

#include "status.h"

enum { MOST_DRAWN = 1 << 14 };

typedef struct cell {
  int64_t offset;
  int64_t block, thread; /* its owners, or -1 */
  bool chosen;
} cell;

typedef struct grid {
  const char *title; /* printed from numbers, so it has no markup */
  int64_t rows, columns;
  cell *cells;     /* column-major */
  bool has_choice; /* some owner was chosen, even if it has no cell */
} grid;

void grid_print(const grid *shown);
outcome grid_save_svg(const grid *shown, const char *path);

#endif
