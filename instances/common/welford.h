/* Welford's running mean and variance, in the includer's acc_t. No sum of squares is ever taken
 * about zero, so a large mean does not swamp the variance, and a constant has a variance of exactly
 * 0. */
#ifndef KILN_COMMON_WELFORD_H
#define KILN_COMMON_WELFORD_H

/* M2 is the sum of squared distances from the mean. All zeros is the state of no values. */
typedef struct welford {
  acc_t mean, m2, count;
} welford;

/* 1 / count, to about an ulp, or 1 for none. It only ever scales a small correction. */
static inline acc_t per_value(acc_t count) {
  count = count > 1 ? count : 1;
#if defined(__NVPTX__)
  if (sizeof count == sizeof(float))
    return __nvvm_rcp_approx_ftz_f((float)count);
#elif defined(__AMDGPU__)
  if (sizeof count == sizeof(float))
    return __builtin_amdgcn_rcpf((float)count);
#endif
  return 1 / count;
}

/* Either may be empty. */
static inline welford welford_merge(welford a, welford b) {
  const acc_t count = a.count + b.count, apart = b.mean - a.mean;
  const acc_t moved = apart * (b.count * per_value(count));
  return (welford){a.count == 0 ? b.mean : a.mean + moved, a.m2 + b.m2 + apart * (moved * a.count),
                   count};
}

/* The same update in a cheaper form: sums of distances from a pivot, which is moved to the mean
 * now and then. Start the pivot at one of the values. The caller keeps the count. */
typedef struct tally {
  acc_t pivot, sum, squares;
} tally;

static inline void tally_add(tally *to, acc_t distance) {
  to->sum += distance;
  to->squares += distance * distance;
}

static inline void tally_add_state(tally *to, welford state) {
  const acc_t distance = state.mean - to->pivot, weighted = state.count * distance;
  to->sum += weighted;
  to->squares += state.m2 + weighted * distance;
}

/* What the pivot's rounding leaves over stays in the sum, so nothing drifts. */
static inline void tally_centre(tally *of, acc_t count) {
  const acc_t pivot = of->pivot + of->sum * per_value(count), moved = pivot - of->pivot;
  const acc_t sum = of->sum - count * moved;
  *of = (tally){pivot, sum, of->squares - moved * (of->sum + sum)};
}

static inline welford tally_state(tally of, acc_t count) {
  const acc_t moved = of.sum * per_value(count), m2 = of.squares - moved * of.sum;
  return (welford){count == 0 ? 0 : of.pivot + moved, m2 < 0 ? 0 : m2, count};
}

#endif
