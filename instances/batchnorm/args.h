/* The argument of every BatchNorm kernel. */
#ifndef KILN_BATCHNORM_ARGS_H
#define KILN_BATCHNORM_ARGS_H

#include "kiln/layout/index.h"
#include "kiln/ops/batchnorm.h"

/* Work is a grid. Across it, M is cut into tiles. Down it, K is cut into steps, which are dealt to
 * the groups. Each tile and group leaves one partial result for each channel in the workspace. */
typedef struct batchnorm_args {
  int64_t m, k;                  /* k counts the first reduced axis as k_extents pads it */
  int64_t plane;                 /* that axis's own size */
  int64_t steps, groups, rounds; /* a group has `rounds` steps, or one fewer */
  kiln_extent tiles;
  int64_t tile_channels; /* on the CPU */
  int64_t states;
  double count, per_count; /* n, and 1 / n or for no values 0 */
  double eps, momentum, function_scalars[KILN_MAX_SCALARS];
  int32_t m_rank, k_rank;
  kiln_type compute;
  bool measures, sums, writes, frozen, biased_running_var;
  char *workspace; /* the partial states and then the partial sums */
  int64_t state_bytes;
  void *data[KILN_BN_ROLES]; /* NULL for a tensor that the problem lacks */
  kiln_extent m_extents[KILN_MAX_RANK], k_extents[KILN_MAX_RANK];
  int64_t m_strides[KILN_BN_ROLES][KILN_MAX_RANK], k_strides[KILN_BN_SCALE][KILN_MAX_RANK];
  int64_t state_field_stride, state_stride;
  kiln_type type[KILN_BN_ROLES];
} batchnorm_args;

/* The type that an instance's parameters give a tensor. */
static inline kiln_type type_by_role(int role, kiln_type x, kiln_type dy, kiln_type result,
                                     kiln_type scale, kiln_type grad, kiln_type stat) {
  if (role < KILN_BN_SCALE)
    return role == KILN_BN_DY ? dy : role == KILN_BN_RESULT ? result : x;
  return role <= KILN_BN_BIAS ? scale : role <= KILN_BN_DBIAS ? grad : stat;
}

#endif
