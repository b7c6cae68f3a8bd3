/* The tensor maps of the Hopper kernels.
 *
 * A tile may end inside a tensor, where its sequence does, and what follows may be NaN. TMA fills
 * with zeros only what lies outside a map. So a map has a long axis of rows, and a box that wants
 * only some rows starts that many before its end. A second axis with the same stride moves the box
 * to its token. A third takes the long axis's length off again: its stride is such that the address
 * wraps around. Heads and batches share the last axis. */
#ifndef KILN_ATTENTION_HOPPER_ARGS_H
#define KILN_ATTENTION_HOPPER_ARGS_H

#include "attention/gpu/args.h"
#include "kiln/tensor_map.h"

enum { MAP_DIM, MAP_ROW, MAP_END, MAP_WRAP, MAP_MATRIX, MAP_RANK };
enum { MAP_ROWS_BITS = 30, MAP_ROWS = 1 << MAP_ROWS_BITS };

/* A tile in shared memory is panels of so many elements, with TMA's widest swizzle. */
enum { PANEL = 64, LINE_BYTES = 128, MAPS = 4 * PASSES };

/* What a head and a batch add along MAP_MATRIX, and the rows of a box. */
typedef struct map_steps {
  int head, batch, box_rows;
} map_steps;

typedef struct hopper_args {
  kiln_tensor_map maps[MAPS];
  attention_args attention;
  map_steps steps[MAPS];
} hopper_args;

/* Those of the columns and then those of the rows, for each pass. Forward has the first three. */
static inline int map_index(int by, bool of_rows, int which) {
  return 4 * by + 2 * of_rows + which;
}

#endif
