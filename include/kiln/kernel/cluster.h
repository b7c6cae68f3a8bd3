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

/* A barrier in two halves, with work between them. It orders no memory accesses. */
static inline void kiln_cluster_arrive(void) {
#if KILN_MAX_CLUSTER > 1
  __asm__ volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
#endif
}

static inline void kiln_cluster_wait(void) {
#if KILN_MAX_CLUSTER > 1
  __asm__ volatile("barrier.cluster.wait;" ::: "memory");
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

#if KILN_MAX_CLUSTER > 1
/* A barrier that orders no memory accesses, which is cheaper. */
static inline void kiln_cluster_sync_relaxed(void) {
  __asm__ volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

/* kiln_cluster_map for a kiln_shared_address. */
static inline uint32_t kiln_cluster_address(uint32_t address, int rank) {
  uint32_t mapped;
  __asm__("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(address), "r"(rank));
  return mapped;
}

/* The 16 bytes at such an address in the block `rank`. */
static inline kiln_vector kiln_cluster_load(uint32_t address, int rank) {
  uint32_t r[4];
  __asm__ volatile("ld.shared::cluster.v4.b32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                   : "r"(kiln_cluster_address(address, rank))
                   : "memory");
  return (kiln_vector){r[0], r[1], r[2], r[3]};
}
#endif

#endif
