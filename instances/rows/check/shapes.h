/* The shapes that the self-test gives the algorithms on rows. Each family writes the lines. */
#ifndef KILN_ROWS_CHECK_SHAPES_H
#define KILN_ROWS_CHECK_SHAPES_H

#include "kiln/check.h"

typedef struct rows_shape {
  int rank;
  int64_t sizes[KILN_MAX_RANK], order[KILN_MAX_RANK];
  unsigned reduced;
  bool loose; /* each tensor may have an order and an offset of its own */
} rows_shape;

/* Offers one problem of the suite's op. */
typedef void rows_writer(kiln_suite *to, rows_shape shape);

/* Around the edges of a tuned GPU instance's vector, slice and tile. */
void offer_tile_edges(kiln_suite *to, rows_writer *write);
/* Of any rank, order and set of reduced axes, and empty ones too. */
void offer_any_shapes(kiln_suite *to, rows_writer *write);

/* The type that a parameter fixes, or else a float that the instance takes. */
kiln_string drawn_type(kiln_suite *of, const char *parameter);
/* "TYPE:SHAPE@ORDER". */
kiln_string drawn_tensor(kiln_suite *of, const rows_shape *shape, const char *type);
/* The axes' numbers, as `reduce` takes them. */
kiln_string reduced_axes(const rows_shape *shape);
/* Whether the instance has an optional input, or at random if it takes either. */
bool has_optional(kiln_suite *of, const char *name);
kiln_string rows_parameters_for(kiln_type type);

#define ROWS_PROBLEMS(family, write)                                                               \
  static void make_tile_edges(kiln_suite *to) {                                                    \
    offer_tile_edges(to, write);                                                                   \
  }                                                                                                \
  static void make_any(kiln_suite *to) {                                                           \
    offer_any_shapes(to, write);                                                                   \
  }                                                                                                \
  static const kiln_maker makers[] = {{"block", make_tile_edges, 4},                               \
                                      {"multiblock", make_tile_edges, 4},                          \
                                      {"cpu_simd", make_any, 12},                                  \
                                      {NULL, make_any, 1}};                                        \
  const kiln_problems family##_problems = {makers, rows_parameters_for}

#endif
