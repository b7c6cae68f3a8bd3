/* The tile that the general kernel and its planner agree on. */
#ifndef KILN_GEMM_GENERAL_TILE_H
#define KILN_GEMM_GENERAL_TILE_H

/* 16 x 16 threads have 4 x 4 elements each. */
enum { THREADS_SIDE = 16, THREAD_TILE = 4, TILE = THREADS_SIDE * THREAD_TILE, TILE_K = 16 };

#endif
