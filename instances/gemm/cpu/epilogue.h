/* An instance's epilogue over a run, in each compute type. */
#ifndef KILN_GEMM_CPU_EPILOGUE_H
#define KILN_GEMM_CPU_EPILOGUE_H

#include "gemm/cpu/frame.h"

#include "gemm/formula.h"

/* The scalars and the pointers are copied, so that the stores cannot change them. */
#define EPILOGUE_LOOP(type, suffix)                                                                \
  static inline void epilogue_loop_##suffix(                                                       \
      const gemm_data *data, const void *const in[KILN_GEMM_ROLES], void *out, int64_t count) {    \
    gemm_scalar scalars[KILN_MAX_SCALARS];                                                         \
    __builtin_memcpy(scalars, data->scalar, sizeof scalars);                                       \
    const type *acc = in[D], *c = in[C], *further[INPUTS];                                         \
    KILN_FOR (t, INPUTS - 1)                                                                       \
      further[t] = in[KILN_GEMM_OPERAND + t];                                                      \
    KILN_SIMD_FOR (i, count) {                                                                     \
      type values[INPUTS] = {times_alpha_##suffix(scalars, acc[i])};                               \
      if (c)                                                                                       \
        values[0] = plus_beta_c_##suffix(scalars, values[0], c[i]);                                \
      KILN_FOR (t, INPUTS - 1)                                                                     \
        values[1 + t] = further[t][i];                                                             \
      ((type *)out)[i] = epilogue_##suffix(scalars, values);                                       \
    }                                                                                              \
  }

EPILOGUE_LOOP(float, f32)
EPILOGUE_LOOP(double, f64)
EPILOGUE_LOOP(int64_t, i64)

static inline epilogue_loop *epilogue_for(const cpu_args *args) {
  switch (args->data.compute) {
  case KILN_F32:
    return epilogue_loop_f32;
  case KILN_F64:
    return epilogue_loop_f64;
  case KILN_I64:
    return epilogue_loop_i64;
  default:
    __builtin_trap();
  }
}

#endif
