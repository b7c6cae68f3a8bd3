/* Hopper's Tensor Memory Accelerator, which copies boxes of a tensor to and from shared memory.
 * One thread starts a copy. kiln/tensor_map.h says how a planner describes the tensor. */
#ifndef KILN_KERNEL_TMA_H
#define KILN_KERNEL_TMA_H

#include "kiln/kernel/ptx.h"
#include "kiln/tensor_map.h"

/* NOLINTBEGIN(bugprone-branch-clone): it cannot tell two asm statements apart */

#define KILN_TMA_QUOTE_(name) #name
#define KILN_TMA_QUOTE(name) KILN_TMA_QUOTE_(name)

/* The tensor maps that start the argument of this instance's kernel `kernel`. TMA must read them
 * where they lie, and C cannot take an argument's address without copying it. */
#define KILN_TMA_MAPS(kernel)                                                                      \
  ({                                                                                               \
    const kiln_tensor_map *maps_;                                                                  \
    __asm__("{ .reg .u64 t; mov.u64 t, " KILN_TMA_QUOTE(KILN_INSTANCE) "_" #kernel "_param_0;"     \
                                                                       " cvta.param.u64 %0, t; }"  \
            : "=l"(maps_));                                                                        \
    maps_;                                                                                         \
  })

/* Where a box starts in its map. */
typedef struct kiln_tma_box {
  const kiln_tensor_map *map;
  int rank;    /* the map's, a constant: 2 to 5, or 3 to 5 with im2col */
  bool im2col; /* a constant: the map has `windows` */
  int at[KILN_TILING_RANK];
  uint16_t offset[KILN_TILING_RANK - 2]; /* with im2col, of the filter's tap from each position */
} kiln_tma_box;

#define KILN_TMA_AT_2 "[%0, {%1, %2}]"
#define KILN_TMA_AT_3 "[%0, {%1, %2, %3}]"
#define KILN_TMA_AT_4 "[%0, {%1, %2, %3, %4}]"
#define KILN_TMA_AT_5 "[%0, {%1, %2, %3, %4, %5}]"
#define KILN_TMA_BOX(box)                                                                          \
  "l"((box).map), "r"((box).at[0]), "r"((box).at[1]), "r"((box).at[2]), "r"((box).at[3]),          \
      "r"((box).at[4])

/* Runs instruction(RANK, ...) for the box's rank. */
#define KILN_TMA_BY_RANK(box, instruction, ...)                                                    \
  do {                                                                                             \
    if ((box).rank == 2)                                                                           \
      instruction(2, __VA_ARGS__);                                                                 \
    else if ((box).rank == 3)                                                                      \
      instruction(3, __VA_ARGS__);                                                                 \
    else if ((box).rank == 4)                                                                      \
      instruction(4, __VA_ARGS__);                                                                 \
    else if ((box).rank == 5)                                                                      \
      instruction(5, __VA_ARGS__);                                                                 \
    else                                                                                           \
      __builtin_trap();                                                                            \
  } while (0)

static inline void kiln_tma_prefetch_map(const kiln_tensor_map *map) {
  KILN_PTX("prefetch.tensormap [%0];" ::"l"(map));
}

#define KILN_TMA_PREFETCH(rank, box)                                                               \
  KILN_PTX("cp.async.bulk.prefetch.tensor." #rank "d.L2.global " KILN_TMA_AT_##rank                \
           ";" ::KILN_TMA_BOX(box))

/* Brings a box into the L2 cache. It does nothing for an im2col box. */
KILN_GLUE void kiln_tma_prefetch(kiln_tma_box from) {
  if (!from.im2col)
    KILN_TMA_BY_RANK(from, KILN_TMA_PREFETCH, from);
}

/* How the L2 cache treats a load. `evict_first` suits data that is read once. */
static inline uint64_t kiln_l2_policy(bool evict_first) {
  uint64_t policy;
  if (evict_first)
    __asm__("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  else
    __asm__("createpolicy.fractional.L2::evict_normal.b64 %0, 1.0;" : "=l"(policy));
  return policy;
}

#define KILN_TMA_LOAD(rank, mode, offsets, multicast, mask)                                        \
  KILN_PTX("cp.async.bulk.tensor." #rank "d.shared::cluster.global" mode                           \
           ".mbarrier::complete_tx::bytes" multicast ".L2::cache_hint [%6], " KILN_TMA_AT_##rank   \
           ", [%7], " offsets mask "%8;" ::KILN_TMA_BOX(from),                                     \
           "r"(to), "r"(barrier), "l"(policy), "h"(ranks), "h"(from.offset[0]),                    \
           "h"(from.offset[1]), "h"(from.offset[2]))
#define KILN_TMA_LOAD_ANY(...)                                                                     \
  do {                                                                                             \
    if (!from.im2col)                                                                              \
      KILN_TMA_BY_RANK(from, KILN_TMA_LOAD, "", "", __VA_ARGS__);                                  \
    else if (from.rank == 3)                                                                       \
      KILN_TMA_LOAD(3, ".im2col", "{%10}, ", __VA_ARGS__);                                         \
    else if (from.rank == 4)                                                                       \
      KILN_TMA_LOAD(4, ".im2col", "{%10, %11}, ", __VA_ARGS__);                                    \
    else if (from.rank == 5)                                                                       \
      KILN_TMA_LOAD(5, ".im2col", "{%10, %11, %12}, ", __VA_ARGS__);                               \
    else                                                                                           \
      __builtin_trap();                                                                            \
  } while (0)

/* Starts to copy a box to shared memory. The mbarrier counts its bytes as they arrive. */
KILN_GLUE void kiln_tma_load(kiln_tma_box from, uint32_t to, uint32_t barrier, uint64_t policy) {
  const uint16_t ranks = 0;
  KILN_TMA_LOAD_ANY("", "");
}

/* Likewise, to the same place and barrier in each block of the cluster whose bit `ranks` has. */
KILN_GLUE void kiln_tma_load_multicast(kiln_tma_box from, uint32_t to, uint32_t barrier,
                                       uint64_t policy, uint16_t ranks) {
  KILN_TMA_LOAD_ANY(".multicast::cluster", "%9, ");
}

/* Lets TMA and wgmma see this thread's writes to shared memory. A barrier follows it. */
static inline void kiln_fence_proxy_async(void) {
  KILN_PTX("fence.proxy.async.shared::cta;" ::);
}

#define KILN_TMA_STORE(rank, box, from)                                                            \
  KILN_PTX("cp.async.bulk.tensor." #rank "d.global.shared::cta.bulk_group " KILN_TMA_AT_##rank     \
           ", [%6];" ::KILN_TMA_BOX(box),                                                          \
           "r"(from))

/* Starts to copy a box from shared memory. */
KILN_GLUE void kiln_tma_store(kiln_tma_box to, uint32_t from) {
  KILN_TMA_BY_RANK(to, KILN_TMA_STORE, to, from);
}

/* Makes one group of the stores that this thread has started since its last commit. */
static inline void kiln_tma_store_commit(void) {
  KILN_PTX("cp.async.bulk.commit_group;" ::);
}

/* Until all but `pending` of this thread's groups have read their shared memory. */
#define KILN_TMA_STORE_WAIT(pending) KILN_PTX("cp.async.bulk.wait_group.read %0;" ::"n"(pending))

/* NOLINTEND(bugprone-branch-clone) */

#endif
