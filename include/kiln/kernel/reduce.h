/* Reductions over a wave, a block or a cluster, for values of any type.
 *
 * `combine` is a function or macro of two values. It must be associative, and need not commute:
 * the lower threads' value is always on its left. The order is fixed, so results repeat bit for
 * bit.
 *
 * A reduction works on each group of `lanes` or `threads` consecutive threads, which is a constant.
 * REDUCE gives the result to the group's first thread, and ALLREDUCE the same bits to all of them.
 * Every thread of the wave, the block or the cluster makes the call. */
#ifndef KILN_KERNEL_REDUCE_H
#define KILN_KERNEL_REDUCE_H

#include "kiln/kernel/cluster.h"
#include "kiln/kernel/shuffle.h"

#define KILN_SUM(a, b) ((a) + (b))

/* A NaN wins, on either side. */
#define KILN_MAXIMUM(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))
#define KILN_MINIMUM(a, b) ((a) < (b) || (a) != (a) ? (a) : (b))

/* A butterfly over groups of `lanes`, of which only the first `count` hold a value. */
#define KILN_BUTTERFLY_(combine, value, lanes, count)                                              \
  ({                                                                                               \
    __auto_type reduced_ = (value);                                                                \
    KILN_FOR (level_, __builtin_ctz(lanes)) {                                                      \
      const __auto_type other_ = KILN_SHUFFLE_XOR(reduced_, 1 << level_);                          \
      if (((kiln_lane() & ((lanes) - 1)) | 1 << level_) < (count))                                 \
        reduced_ = combine(reduced_, other_);                                                      \
    }                                                                                              \
    reduced_;                                                                                      \
  })

/* `lanes` is a power of two, up to KILN_WAVE. Where `combine` commutes exactly, as a sum does,
 * every lane of the group has the result already. */
#define KILN_WAVE_REDUCE(combine, value, lanes)                                                    \
  ({                                                                                               \
    _Static_assert((lanes) <= KILN_WAVE && __builtin_popcount(lanes) == 1,                         \
                   "a group of lanes is a power of two, and at most a wave");                      \
    KILN_BUTTERFLY_(combine, value, lanes, lanes);                                                 \
  })

#define KILN_WAVE_ALLREDUCE(combine, value, lanes)                                                 \
  ({                                                                                               \
    const __auto_type in_first_ = KILN_WAVE_REDUCE(combine, value, lanes);                         \
    KILN_BROADCAST(in_first_, lanes);                                                              \
  })

/* The lanes and the waves of a group of threads. */
#define KILN_LANES_OF_(threads) ((threads) < KILN_WAVE ? (threads) : KILN_WAVE)
#define KILN_WAVES_OF_(threads) ((threads) / KILN_LANES_OF_(threads))

/* `threads` divides the block, and is a group of lanes or a number of whole waves. With several
 * waves it has barriers and its own shared memory, and the first lane of each gets the result. */
#define KILN_BLOCK_REDUCE(combine, value, threads)                                                 \
  ({                                                                                               \
    _Static_assert(KILN_THREADS % (threads) == 0 && (threads) % KILN_LANES_OF_(threads) == 0,      \
                   "a group of threads divides the block, and splits no wave unevenly");           \
    enum { WAVES_ = KILN_WAVES_OF_(threads), SPAN_ = 1 << (31 - __builtin_clz(2 * WAVES_ - 1)) };  \
    __auto_type partial_ = KILN_WAVE_REDUCE(combine, value, KILN_LANES_OF_(threads));              \
    if (WAVES_ > 1) {                                                                              \
      KILN_SHARED(__typeof__(partial_), by_wave_, (KILN_THREADS + KILN_WAVE - 1) / KILN_WAVE);     \
      kiln_sync(); /* the call before may still be reading */                                      \
      if (kiln_lane() == 0)                                                                        \
        by_wave_[kiln_wave()] = partial_;                                                          \
      kiln_sync();                                                                                 \
      partial_ = by_wave_[kiln_wave() / WAVES_ * WAVES_ + kiln_lane() % SPAN_ % WAVES_];           \
      partial_ = KILN_BUTTERFLY_(combine, partial_, SPAN_, WAVES_);                                \
    }                                                                                              \
    partial_;                                                                                      \
  })

#define KILN_BLOCK_ALLREDUCE(combine, value, threads)                                              \
  ({                                                                                               \
    const __auto_type in_first_ = KILN_BLOCK_REDUCE(combine, value, threads);                      \
    KILN_BROADCAST(in_first_, KILN_LANES_OF_(threads));                                            \
  })

/* Over every thread of the cluster's blocks. */
#define KILN_CLUSTER_ALLREDUCE(combine, value)                                                     \
  ({                                                                                               \
    __auto_type of_block_ = KILN_BLOCK_REDUCE(combine, value, KILN_THREADS);                       \
    if (kiln_cluster_blocks() > 1) {                                                               \
      KILN_SHARED(__typeof__(of_block_), offered_, 1);                                             \
      if (kiln_thread() == 0)                                                                      \
        *offered_ = of_block_;                                                                     \
      kiln_cluster_sync();                                                                         \
      if (kiln_lane() < kiln_cluster_blocks())                                                     \
        of_block_ = *(__typeof__(of_block_) *)kiln_cluster_map(offered_, kiln_lane());             \
      kiln_cluster_sync(); /* no block may end, or offer again, while another reads it */          \
      of_block_ = KILN_BUTTERFLY_(combine, of_block_, KILN_MAX_CLUSTER, kiln_cluster_blocks());    \
    }                                                                                              \
    KILN_BROADCAST(of_block_, KILN_WAVE);                                                          \
  })

#endif
