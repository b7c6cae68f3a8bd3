/* What the two ways of describing a BatchNorm problem share. */
#ifndef KILN_BATCHNORM_OP_PROBLEM_H
#define KILN_BATCHNORM_OP_PROBLEM_H

#include "kiln/op.h"
#include "kiln/ops/batchnorm.h"

typedef enum kiln_batchnorm_op { KILN_BN_FWD, KILN_BN_BWD, KILN_BN_INFER } kiln_batchnorm_op;

/* By the values of their enums, ending in NULL. */
extern const char *const kiln_batchnorm_steps[], *const kiln_batchnorm_sources[];

/* A tensor's key in a problem line, and its field in a kiln_batchnorm. */
typedef struct kiln_batchnorm_key {
  const char *name;
  size_t field;
  int role;
  unsigned ops; /* a bit for each that has it in some step */
} kiln_batchnorm_key;

enum { KILN_BN_KEYS = 15 };
extern const kiln_batchnorm_key kiln_batchnorm_keys[KILN_BN_KEYS];

/* Finds a function, or for NULL the identity, and checks that BatchNorm can fuse it. */
kiln_status kiln_batchnorm_function(const char *name, const kiln_function **function);
/* The op's own scalars and then the function's. Returns how many are the op's. */
int kiln_batchnorm_default_scalars(kiln_batchnorm_op op, double scalars[KILN_MAX_SCALARS]);
kiln_status kiln_batchnorm_create(kiln_batchnorm_op op, const kiln_batchnorm *desc,
                                  kiln_problem **result);

/* Fills in the form's axes, strides and in-place pairs, once its tensors have their places.
 * `reduced` has a bit for each of the shape's axes. */
void kiln_batchnorm_normalise(kiln_problem *problem, const kiln_operand *shape, unsigned reduced);

#endif
