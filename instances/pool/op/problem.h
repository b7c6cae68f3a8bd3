/* What the two ways of describing a pool share. */
#ifndef KILN_POOL_OP_PROBLEM_H
#define KILN_POOL_OP_PROBLEM_H

#include "kiln/op.h"
#include "pool/op/form.h"

enum { POOL_WINDOW, POOL_STRIDE, POOL_DILATION, POOL_PAD_LO, POOL_PAD_HI, POOL_SETTINGS };
extern const char *const kiln_pool_settings[POOL_SETTINGS], *const kiln_pool_kinds[];

/* `counts` has how many numbers each setting has, or is NULL for one on each spatial axis. */
kiln_status kiln_pool_create(bool backward, const kiln_pool *desc, const int *counts,
                             kiln_problem **problem);

#endif
