/* Welford's running mean and variance, for GPU and CPU kernels. No sum of squares is ever taken
 * about zero, so a large mean does not swamp the variance, and a constant has a variance of exactly
 * 0.
 *
 * Each name ends in _f32 or in _f64, as kiln_welford_f32 and kiln_welford_merge_f32 do. Where the
 * type is a parameter, KILN_WELFORD(acc_t) is the state and kiln_welford_merge takes either. */
#ifndef KILN_KERNEL_WELFORD_H
#define KILN_KERNEL_WELFORD_H

/* 1 / count, to about an ulp, or 1 for none. */
static inline float kiln_per_count_f32(float count) {
  count = count > 1 ? count : 1;
#if defined(__NVPTX__)
  return __nvvm_rcp_approx_ftz_f(count);
#elif defined(__AMDGPU__)
  return __builtin_amdgcn_rcpf(count);
#else
  return 1 / count;
#endif
}

static inline double kiln_per_count_f64(double count) {
  return 1 / (count > 1 ? count : 1);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type
#define KILN_DEFINE_WELFORD_(real, S)                                                              \
  /* m2 is the sum of squared distances from the mean. All zeros is the state of no values. */     \
  typedef struct kiln_welford_##S {                                                                \
    real mean, m2, count;                                                                          \
  } kiln_welford_##S;                                                                              \
                                                                                                   \
  /* Either may be empty. */                                                                       \
  static inline kiln_welford_##S kiln_welford_merge_##S(kiln_welford_##S a, kiln_welford_##S b) {  \
    const real count = a.count + b.count, apart = b.mean - a.mean;                                 \
    const real moved = apart * (b.count * kiln_per_count_##S(count));                              \
    return (kiln_welford_##S){a.count == 0 ? b.mean : a.mean + moved,                              \
                              a.m2 + b.m2 + apart * (moved * a.count), count};                     \
  }                                                                                                \
                                                                                                   \
  /* Turns an m2 that has overflowed into NaN. Left infinite, it would scale every value to 0,     \
   * which looks like a result. */                                                                 \
  static inline kiln_welford_##S kiln_welford_checked_##S(kiln_welford_##S state) {                \
    state.m2 = __builtin_isinf(state.m2) ? __builtin_nanf("") : state.m2;                          \
    return state;                                                                                  \
  }                                                                                                \
                                                                                                   \
  /* A state in a form that is cheaper to add to: sums of distances from a pivot, which is moved   \
   * to the mean now and then. Start the pivot at one of the values. The caller keeps the count.   \
   */                                                                                              \
  typedef struct kiln_moments_##S {                                                                \
    real pivot, sum, squares;                                                                      \
  } kiln_moments_##S;                                                                              \
                                                                                                   \
  /* Adds a value, given as its distance from the pivot. */                                        \
  static inline void kiln_moments_add_##S(kiln_moments_##S *to, real distance) {                   \
    to->sum += distance;                                                                           \
    to->squares += distance * distance;                                                            \
  }                                                                                                \
                                                                                                   \
  static inline void kiln_moments_add_state_##S(kiln_moments_##S *to, kiln_welford_##S state) {    \
    const real distance = state.mean - to->pivot, weighted = state.count * distance;               \
    to->sum += weighted;                                                                           \
    to->squares += state.m2 + weighted * distance;                                                 \
  }                                                                                                \
                                                                                                   \
  /* What the pivot's rounding leaves over stays in the sum, so nothing drifts. */                 \
  static inline void kiln_moments_centre_##S(kiln_moments_##S *of, real count) {                   \
    const real pivot = of->pivot + of->sum * kiln_per_count_##S(count), moved = pivot - of->pivot; \
    const real sum = of->sum - count * moved;                                                      \
    *of = (kiln_moments_##S){pivot, sum, of->squares - moved * (of->sum + sum)};                   \
  }                                                                                                \
                                                                                                   \
  static inline kiln_welford_##S kiln_moments_state_##S(kiln_moments_##S of, real count) {         \
    const real moved = of.sum * kiln_per_count_##S(count), m2 = of.squares - moved * of.sum;       \
    return (kiln_welford_##S){count == 0 ? 0 : of.pivot + moved, m2 < 0 ? 0 : m2, count};          \
  }
// NOLINTEND(bugprone-macro-parentheses)

KILN_DEFINE_WELFORD_(float, f32)
KILN_DEFINE_WELFORD_(double, f64)

#define KILN_REAL_(name, value) _Generic((value), float: name##_f32, double: name##_f64)
#define KILN_REAL_TYPE_(name, real)                                                                \
  __typeof__(_Generic((real)0, float: (name##_f32){0}, double: (name##_f64){0}))

#define KILN_WELFORD(real) KILN_REAL_TYPE_(kiln_welford, real)
#define KILN_MOMENTS(real) KILN_REAL_TYPE_(kiln_moments, real)

#define kiln_per_count(count) KILN_REAL_(kiln_per_count, count)(count)
#define kiln_welford_merge(a, ...) KILN_REAL_(kiln_welford_merge, (a).mean)(a, __VA_ARGS__)
#define kiln_welford_checked(state) KILN_REAL_(kiln_welford_checked, (state).mean)(state)
#define kiln_moments_add(to, distance) KILN_REAL_(kiln_moments_add, (to)->sum)(to, distance)
#define kiln_moments_add_state(to, ...)                                                            \
  KILN_REAL_(kiln_moments_add_state, (to)->sum)(to, __VA_ARGS__)
#define kiln_moments_centre(of, count) KILN_REAL_(kiln_moments_centre, (of)->sum)(of, count)
#define kiln_moments_state(of, count) KILN_REAL_(kiln_moments_state, (of).sum)(of, count)

#endif
