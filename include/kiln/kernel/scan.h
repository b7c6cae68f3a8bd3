/* Prefix scans over a wave or a block, in the order of the threads, for values of any type.
 * `combine` is as in reduce.h. Every thread of the wave or the block makes the call. */
#ifndef KILN_KERNEL_SCAN_H
#define KILN_KERNEL_SCAN_H

#include "kiln/kernel/reduce.h"

/* Inclusive, within each group of `lanes`: a constant power of two, up to KILN_WAVE. */
#define KILN_WAVE_SCAN(combine, value, lanes)                                                      \
  ({                                                                                               \
    _Static_assert((lanes) <= KILN_WAVE && __builtin_popcount(lanes) == 1,                         \
                   "a group of lanes is a power of two, and at most a wave");                      \
    __auto_type scanned_ = (value);                                                                \
    KILN_FOR (level_, __builtin_ctz(lanes)) {                                                      \
      const __auto_type earlier_ =                                                                 \
          KILN_SHUFFLE(scanned_, (kiln_lane() - (1 << level_)) & (KILN_WAVE - 1));                 \
      if ((kiln_lane() & ((lanes) - 1)) >= 1 << level_)                                            \
        scanned_ = combine(earlier_, scanned_);                                                    \
    }                                                                                              \
    scanned_;                                                                                      \
  })

/* Combines `*carry` with the waves before this one, and then moves it past the whole block. */
#define KILN_WAVE_PREFIX_(combine, scanned, carry)                                                 \
  ({                                                                                               \
    KILN_SHARED(__typeof__(*(carry)), totals_, KILN_THREADS / KILN_WAVE);                          \
    kiln_sync(); /* the call before may still be reading */                                        \
    if (kiln_lane() == KILN_WAVE - 1)                                                              \
      totals_[kiln_wave()] = (scanned);                                                            \
    kiln_sync();                                                                                   \
    __auto_type of_waves_ = *(carry);                                                              \
    KILN_FOR (wave_, KILN_THREADS / KILN_WAVE) {                                                   \
      if (wave_ == kiln_wave())                                                                    \
        of_waves_ = *(carry);                                                                      \
      *(carry) = combine(*(carry), totals_[wave_]);                                                \
    }                                                                                              \
    of_waves_;                                                                                     \
  })

/* Inclusive, over the block. `carry` points to each thread's copy of all that came before the
 * block: at first the identity. It is moved past the block, ready for the next tile of a row. */
#define KILN_BLOCK_SCAN(combine, value, carry)                                                     \
  ({                                                                                               \
    const __auto_type in_wave_ = KILN_WAVE_SCAN(combine, value, KILN_WAVE);                        \
    const __auto_type prefix_ = KILN_WAVE_PREFIX_(combine, in_wave_, carry);                       \
    combine(prefix_, in_wave_);                                                                    \
  })

/* The same without the thread's own value: where a thread that holds several elements starts. */
#define KILN_BLOCK_EXCLUSIVE_SCAN(combine, value, carry)                                           \
  ({                                                                                               \
    const __auto_type in_wave_ = KILN_WAVE_SCAN(combine, value, KILN_WAVE);                        \
    const __auto_type prefix_ = KILN_WAVE_PREFIX_(combine, in_wave_, carry);                       \
    const __auto_type before_ = KILN_SHUFFLE(in_wave_, (kiln_lane() - 1) & (KILN_WAVE - 1));       \
    kiln_lane() == 0 ? prefix_ : combine(prefix_, before_);                                        \
  })

#endif
