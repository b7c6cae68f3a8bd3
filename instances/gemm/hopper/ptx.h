/* The instructions of sm_90a that C cannot name. Shared memory is named by 32-bit addresses. */
#ifndef KILN_GEMM_HOPPER_PTX_H
#define KILN_GEMM_HOPPER_PTX_H

#include "common/element.h"
#include "common/matrix/ptx.h"

/* NOLINTBEGIN(bugprone-branch-clone): it cannot tell two asm statements apart */

#define PTX(...) __asm__ volatile(__VA_ARGS__ : "memory")
#define TEXT_(name) #name
#define TEXT(name) TEXT_(name)

/* C cannot take the address of a kernel's argument without copying it. */
static inline const kiln_tensor_map *maps_of_run(void) {
  const kiln_tensor_map *maps;
  __asm__("{ .reg .u64 t; mov.u64 t, " TEXT(KILN_INSTANCE) "_run_param_0; cvta.param.u64 %0, t; }"
          : "=l"(maps));
  return maps;
}

static inline void sync_warp(void) {
  PTX("bar.warp.sync 0xffffffff;" ::);
}

static inline void sync_first_threads(int count) {
  PTX("bar.sync 1, %0;" ::"r"(count));
}

/* Clusters ------------------------------------------------------------------------------------ */

static inline uint32_t in_block(uint32_t address, int rank) {
  uint32_t mapped;
  __asm__("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(address), "r"(rank));
  return mapped;
}

static inline kiln_vector load_from_cluster(uint32_t address) {
  uint32_t r[4];
  PTX("ld.shared::cluster.v4.b32 {%0, %1, %2, %3}, [%4];" : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]),
      "=r"(r[3]) : "r"(address));
  return (kiln_vector){r[0], r[1], r[2], r[3]};
}

/* With `publishes`, the others then see this block's writes to shared memory. */
static inline void sync_cluster(bool publishes) {
  if (publishes)
    PTX("barrier.cluster.arrive; barrier.cluster.wait;" ::);
  else
    PTX("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::);
}

/* Barriers in shared memory ------------------------------------------------------------------- */

static inline void barrier_create(uint32_t barrier, int arrivals) {
  PTX("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals));
}

static inline void publish_barriers(void) {
  PTX("fence.mbarrier_init.release.cluster;" ::);
}

static inline void barrier_arrive(uint32_t barrier) {
  PTX("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier));
}

static inline void barrier_arrive_in(uint32_t barrier, int rank) {
  PTX("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(in_block(barrier, rank)));
}

static inline void barrier_expect(uint32_t barrier, int bytes) {
  PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes));
}

static inline void barrier_await(uint32_t barrier, int parity) {
  PTX("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
      " @!done bra again; }" ::"r"(barrier),
      "r"(parity));
}

/* TMA ----------------------------------------------------------------------------------------- */

/* Where a box starts in its map. */
typedef struct box {
  const kiln_tensor_map *map;
  int at[KILN_TILING_RANK];
  /* Both are constants: the map has windows, and it has five axes instead of four. */
  bool windows, deep;
  uint16_t offset[KILN_TILING_RANK - 2]; /* of the tap from each position */
} box;

#define BOX_4D "[%0, {%1, %2, %3, %4}]"
#define BOX_5D "[%0, {%1, %2, %3, %4, %5}]"
#define BOX_OPERANDS(b)                                                                            \
  "l"((b).map), "r"((b).at[0]), "r"((b).at[1]), "r"((b).at[2]), "r"((b).at[3]), "r"((b).at[4])

static inline void prefetch_map(const kiln_tensor_map *map) {
  PTX("prefetch.tensormap [%0];" ::"l"(map));
}

static inline void prefetch_box(box from) {
  if (!from.windows && !from.deep)
    PTX("cp.async.bulk.prefetch.tensor.4d.L2.global " BOX_4D ";" ::BOX_OPERANDS(from));
}

static inline uint64_t cache_policy(bool streamed) {
  uint64_t policy;
  if (streamed)
    __asm__("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  else
    __asm__("createpolicy.fractional.L2::evict_normal.b64 %0, 1.0;" : "=l"(policy));
  return policy;
}

#define LOAD_OPERANDS                                                                              \
  BOX_OPERANDS(from), "r"(to), "r"(barrier), "l"(policy), "h"(ranks), "h"(from.offset[0]),         \
      "h"(from.offset[1]), "h"(from.offset[2])
#define LOAD_AS(rank, mode, options, operands)                                                     \
  PTX("cp.async.bulk.tensor." #rank "d.shared::cluster.global" mode                                \
      ".mbarrier::complete_tx::bytes" options ".L2::cache_hint [%6], " BOX_##rank##D               \
      ", [%7], " operands "%8;" ::LOAD_OPERANDS)
#define LOAD(rank, mode, offsets)                                                                  \
  do {                                                                                             \
    if (multicasts)                                                                                \
      LOAD_AS(rank, mode, ".multicast::cluster", offsets "%9, ");                                  \
    else                                                                                           \
      LOAD_AS(rank, mode, "", offsets);                                                            \
  } while (0)

/* If it `multicasts`, to the same place in each block that `ranks` has a bit for. */
static inline void load_box(box from, uint32_t to, uint32_t barrier, uint64_t policy,
                            bool multicasts, uint16_t ranks) {
  if (from.windows && from.deep)
    LOAD(5, ".im2col", "{%10, %11, %12}, ");
  else if (from.windows)
    LOAD(4, ".im2col", "{%10, %11}, ");
  else if (from.deep)
    LOAD(5, "", "");
  else
    LOAD(4, "", "");
}

static inline void store_box(box to, uint32_t from) {
  PTX("cp.async.bulk.tensor.4d.global.shared::cta.bulk_group " BOX_4D ", [%6];"
      " cp.async.bulk.commit_group;" ::BOX_OPERANDS(to),
      "r"(from));
}

/* Until all but so many of this thread's stores have read their shared memory. */
#define AWAIT_STORES(pending) PTX("cp.async.bulk.wait_group.read %0;" ::"n"(pending))

/* Lets TMA see this thread's writes to shared memory. */
static inline void publish_to_tma(void) {
  PTX("fence.proxy.async.shared::cta;" ::);
}

/* Lanes 8i to 8i + 7 name the rows of square i. */
static inline void store_squares(uint32_t row, const uint32_t squares[4]) {
  PTX("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row),
      "r"(squares[0]), "r"(squares[1]), "r"(squares[2]), "r"(squares[3]));
}

/* wgmma --------------------------------------------------------------------------------------- */

#define SET_REGISTERS(direction, count)                                                            \
  PTX("setmaxnreg." direction ".sync.aligned.u32 %0;" ::"n"(count))
#define BEGIN_PRODUCTS() PTX("wgmma.fence.sync.aligned;" ::)
#define COMMIT_PRODUCTS() PTX("wgmma.commit_group.sync.aligned;" ::)
#define AWAIT_PRODUCTS(pending) PTX("wgmma.wait_group.sync.aligned %0;" ::"n"(pending))

/* A tile with the 128-byte swizzle, whose groups of 8 lines adjoin. */
static inline uint64_t describe_tile(uint32_t address, int panel_bytes) {
  const uint64_t swizzle = 1, group_bytes = 8 * LINE_BYTES;
  return swizzle << 62 | group_bytes / 16 << 32 | (uint64_t)(panel_bytes / 16) << 16 |
         (address & 0x3ffff) / 16;
}

/* 64 rows, by 32 bytes along K. Unless it `adds`, it overwrites the sums. */
static inline void start_product(sum_t *sums, uint64_t a, uint64_t b, bool adds) {
  PTX("{ .reg .pred p; setp.ne.b32 p, %[adds], 0; wgmma.mma_async.sync.aligned." WGMMA
      ", %[a], %[b], p" WGMMA_OPTIONS "; }" : WGMMA_SUMS(sums) : [a] "l"(a),
      [b] "l"(b), [adds] "r"((int)adds));
}

/* Costs no instruction, for sums that the first product overwrites. */
static inline sum_t any_sum(void) {
  uint32_t bits;
  __asm__ volatile("" : "=r"(bits));
  return KILN_BIT_CAST(sum_t, uint32_t, bits);
}

/* Keeps the compiler from reading sums before the wait that precedes this. */
static inline void pin_sums(sum_t *sums) {
  PTX("" : WGMMA_SUMS(sums) :);
}

/* NOLINTEND(bugprone-branch-clone) */

#endif
