/* Clusters: blocks that run together and can read each other's shared memory. A launch's `cluster`
 * gives their size. On a target without clusters, each block is a cluster of one. */
#ifndef KILN_KERNEL_CLUSTER_H
#define KILN_KERNEL_CLUSTER_H

#include "kiln/device.h"

#if defined(__NVPTX__) && __CUDA_ARCH__ >= 900
#define KILN_MAX_CLUSTER 16
#else
#define KILN_MAX_CLUSTER 1
#endif

static inline int kiln_cluster_blocks(void) {
#if KILN_MAX_CLUSTER > 1
  return (int)__nvvm_read_ptx_sreg_cluster_nctarank();
#else
  return 1;
#endif
}

/* Which block of its cluster this is. */
static inline int kiln_cluster_rank(void) {
#if KILN_MAX_CLUSTER > 1
  return (int)__nvvm_read_ptx_sreg_cluster_ctarank();
#else
  return 0;
#endif
}

/* A barrier for every thread of the cluster, which also orders their memory accesses. */
static inline void kiln_cluster_sync(void) {
#if KILN_MAX_CLUSTER > 1
  __asm__ volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
#else
  kiln_sync();
#endif
}

/* The same place in the shared memory of another block, which must not have ended. */
static inline void *kiln_cluster_map(void *shared, int rank) {
#if KILN_MAX_CLUSTER > 1
  __asm__("mapa.u64 %0, %0, %1;" : "+l"(shared) : "r"(rank));
#else
  (void)rank;
#endif
  return shared;
}

#endif
