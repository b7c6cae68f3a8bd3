/* What the ops that work on rows build their problems with. */
#ifndef KILN_ROWS_OP_PROBLEM_H
#define KILN_ROWS_OP_PROBLEM_H

#include "kiln/op.h"
#include "rows/op/form.h"

typedef struct rows_builder {
  kiln_problem *problem;
  rows_form *form;
  kiln_operand data; /* a packed tensor with an element for each of the problem's */
  int rank;          /* of `shape`, which is data's unless an op splits an axis */
  int64_t shape[ROWS_AXES];
  unsigned reduced; /* a bit for each axis */
  int64_t strides[ROWS_FUSED + KILN_MAX_INPUTS][ROWS_AXES];
} rows_builder;

/* How one tensor takes part. */
typedef struct rows_use {
  const char *name;
  int role;
  unsigned axes;  /* a bit for each that it has */
  kiln_type type; /* unless it is described */
  bool output;
  bool broadcasts;
  bool any_type; /* or else it must be a float */
} rows_use;

enum { ROWS_ALL_AXES = (1 << ROWS_AXES) - 1 };

static inline unsigned kiln_rows_kept(const rows_builder *b) {
  return ((1U << b->rank) - 1) & ~b->reduced;
}

/* Makes the problem. From here on, kiln_problem_finish must follow. */
kiln_status kiln_rows_new(const char *op, const kiln_function *function, rows_builder *b);
/* Takes the shape and the order in memory from a tensor. With `axes` NULL, the last is reduced. */
kiln_status kiln_rows_shape(rows_builder *b, const char *name, const kiln_tensor_desc *desc,
                            const int32_t *axes, int count);
kiln_status kiln_rows_add_reduce_option(const rows_builder *b);
/* Adds a tensor, with whatever `desc` leaves out inferred. */
kiln_status kiln_rows_add(rows_builder *b, rows_use use, const kiln_tensor_desc *desc);
/* f32, or f64 if any input so far is. */
kiln_type kiln_rows_statistic_type(const rows_builder *b);
/* Gives the reduced axes row-major places. */
void kiln_rows_count_places(rows_builder *b);
/* Merges and orders the axes, and lets each output of elements overwrite any input like it. */
void kiln_rows_normalise(rows_builder *b, rows_reduction reduction);

/* The key `reduce`, as a typed constructor has it. */
kiln_status kiln_rows_take_reduce(kiln_keys *keys, int32_t storage[KILN_MAX_RANK],
                                  const int32_t **axes, int32_t *count);
/* Refuses a tensor that a description has, but the op has not. */
kiln_status kiln_rows_refuse(const rows_builder *b, const char *name, const kiln_tensor_desc *desc);
/* A bit at the place of the role's tensor, if it is an input. */
uint16_t kiln_rows_input_bit(const kiln_problem *problem, int role);

#endif
