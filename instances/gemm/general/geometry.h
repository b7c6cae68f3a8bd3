/* What the general kernel and its planner agree on. It comes before the other GEMM headers. */
#ifndef KILN_GEMM_GENERAL_GEOMETRY_H
#define KILN_GEMM_GENERAL_GEOMETRY_H

#define BATCH_RANK KILN_GEMM_BATCH_RANK

/* 16 x 16 threads have 4 x 4 elements each. */
enum { SIDE = 16, MINE = 4, TILE = SIDE * MINE, STEP = 16 };

#endif
