/* Hopper's mbarrier: 8 bytes of shared memory that count arrivals, and the bytes that TMA has
 * delivered. When all have come, its phase ends and the next begins. */
#ifndef KILN_KERNEL_MBARRIER_H
#define KILN_KERNEL_MBARRIER_H

#include "kiln/kernel/cluster.h"
#include "kiln/kernel/ptx.h"

enum { KILN_MBARRIER_BYTES = 8 };

static inline void kiln_mbarrier_init(uint32_t barrier, int arrivals) {
  KILN_PTX("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals));
}

/* After kiln_mbarrier_init, and before the block's or the cluster's barrier. */
static inline void kiln_mbarrier_fence_init(void) {
  KILN_PTX("fence.mbarrier_init.release.cluster;" ::);
}

static inline void kiln_mbarrier_arrive(uint32_t barrier) {
  KILN_PTX("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier));
}

/* At the same barrier in the cluster's block `rank`. */
static inline void kiln_mbarrier_arrive_remote(uint32_t barrier, int rank) {
  KILN_PTX(
      "mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(kiln_cluster_address(barrier, rank)));
}

/* Around such an arrival and its wait, this orders accesses to the other block's shared memory. */
static inline void kiln_cluster_fence(void) {
  KILN_PTX("fence.acq_rel.cluster;" ::);
}

/* Arrives, and makes this phase wait for so many more bytes from TMA. */
static inline void kiln_mbarrier_arrive_expect_tx(uint32_t barrier, int bytes) {
  KILN_PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes));
}

/* Makes this phase wait for the cp.async copies that this thread has started. It is no arrival. */
static inline void kiln_mbarrier_track_cp_async(uint32_t barrier) {
  KILN_PTX("cp.async.mbarrier.arrive.shared::cta.b64 [%0];" ::"r"(barrier));
}

/* Until the phase of this parity has ended. On a new barrier, a wait for parity 1 passes. */
static inline void kiln_mbarrier_wait(uint32_t barrier, int parity) {
  KILN_PTX("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
           " @!done bra again; }" ::"r"(barrier),
           "r"(parity));
}

#endif
