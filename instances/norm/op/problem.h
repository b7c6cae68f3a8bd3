/* What the two ways of describing a norm's problem share. */
#ifndef KILN_NORM_OP_PROBLEM_H
#define KILN_NORM_OP_PROBLEM_H

#include "rows/op/problem.h"

/* A backward op follows its forward one. */
typedef enum norm_op { LAYER_FWD, LAYER_BWD, RMS_FWD, RMS_BWD, GROUP_FWD, GROUP_BWD } norm_op;

#define NORM_USUAL_EPS 1e-5

/* What a tensor has a value for. */
typedef enum norm_extent { EACH_ELEMENT, EACH_COLUMN, EACH_STATISTIC } norm_extent;

/* A tensor's key in a line, and its field in a kiln_norm. */
typedef struct norm_key {
  const char *name;
  size_t field;
  int role;
  norm_extent extent;
  unsigned input_of, output_of; /* a bit for each op */
  const char *needs;            /* it exists only if this one is described; or NULL */
} norm_key;

/* In the order of the problems' tensors. */
enum { NORM_KEYS = 13 };
extern const norm_key kiln_norm_keys[NORM_KEYS];

/* Finds a function, or for NULL the identity, and checks that a norm can fuse it. */
kiln_status kiln_norm_function(const char *name, const kiln_function **function);
kiln_status kiln_norm_create(norm_op op, const kiln_norm *desc, kiln_problem **problem);

#endif
