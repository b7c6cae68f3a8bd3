/* The argument of every BatchNorm kernel. */
#ifndef KILN_BATCHNORM_ARGS_H
#define KILN_BATCHNORM_ARGS_H

#include "kiln/layout/index.h"
#include "kiln/ops/batchnorm.h"

/* One axis, with each M x K tensor's stride along it. */
typedef struct batchnorm_axis {
  kiln_extent extent;
  int64_t stride[KILN_BN_SCALE];
} batchnorm_axis;

enum { TUNED_KEPT_RANK = 2, TUNED_RANK = 4 };

/* Work is a grid. Across it, M is cut into tiles. Down it, K is cut into steps, which are dealt to
 * the groups. Each tile and group leaves one partial result for each channel in the workspace.
 *
 * Each 64 bytes of this that a GPU kernel touches delays it by about 70 ns. So what tuned kernels
 * read comes first, packed close, and they leave the full tables alone. */
typedef struct batchnorm_args {
  int64_t m, k; /* k counts the first reduced axis as the planner pads it, or folded not at all */
  int64_t steps, groups, rounds; /* a group has `rounds` steps, or one fewer */
  kiln_extent tiles;
  char *workspace; /* the partial states and then the partial sums */
  int64_t state_bytes;
  double per_count, eps; /* 1 / n, or for no values 0 */
  bool measures, sums, writes, frozen, biased_running_var;
  bool in_waves;             /* there are more jobs than run at once */
  void *data[KILN_BN_ROLES]; /* NULL for a tensor that the problem lacks */
  kiln_extent plane;         /* the first reduced axis's own size */
  kiln_extent row_chunks;    /* folded: chunks in a row of a tile, */
  int64_t rows;              /* and how many such rows the block covers */
  batchnorm_axis k_axes[TUNED_RANK], m_axes[TUNED_KEPT_RANK];
  double count, momentum, function_scalars[KILN_MAX_SCALARS];
  int64_t states, state_field_stride, state_stride;

  int64_t tile_channels; /* on the CPU */
  int32_t m_rank, k_rank;
  kiln_type compute, type[KILN_BN_ROLES];
  kiln_extent m_extents[KILN_MAX_RANK], k_extents[KILN_MAX_RANK];
  int64_t m_strides[KILN_BN_ROLES][KILN_MAX_RANK], k_strides[KILN_BN_SCALE][KILN_MAX_RANK];
} batchnorm_args;

/* The type that an instance's parameters give a tensor. */
static inline kiln_type type_by_role(int role, kiln_type x, kiln_type dy, kiln_type result,
                                     kiln_type scale, kiln_type grad, kiln_type stat) {
  if (role < KILN_BN_SCALE)
    return role == KILN_BN_DY ? dy : role == KILN_BN_RESULT ? result : x;
  return role <= KILN_BN_BIAS ? scale : role <= KILN_BN_DBIAS ? grad : stat;
}

#endif
