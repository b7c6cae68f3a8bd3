#include "kiln/kernel/cpu_simd.h"
#include "rows/cpu/frame.h"

enum { PIECE = INPUTS > 4 ? 32 : 128 };

static void apply_to_floats(const rows_args *args, const real *const *in, real *to, int64_t count) {
  real scalars[SCALARS + 1];
  KILN_FOR (i, SCALARS)
    scalars[i] = (real)args->function_scalars[i];
  KILN_SIMD_FOR (e, count) {
    real values[INPUTS];
    KILN_FOR (i, INPUTS)
      values[i] = in[i][e];
    REAL(kiln_fn)(values, scalars, to + e);
  }
}

static void apply_to_integers(const rows_args *args, const real *const *in, real *to,
                              int64_t count) {
  int64_t scalars[SCALARS + 1];
  KILN_FOR (i, SCALARS)
    scalars[i] = (int32_t)args->function_scalars[i];
  KILN_NO_UNROLL
  for (int64_t e = 0; e < count; e++) {
    int64_t values[INPUTS], result = 0;
    KILN_FOR (i, INPUTS)
      values[i] = bits_of(in[i][e]);
    kiln_fn_i64(values, scalars, &result);
    to[e] = from_bits((whole)result);
  }
}

static void apply(const rows_args *args, run_place at, const real *first, real *to) {
  const bool integers = GENERAL && args->compute == KILN_I64;
  const char *starts[INPUTS];
  KILN_FOR (i, INPUTS - 1)
    starts[i] = run_start(args, ROWS_FUSED + i, at);
  for (int64_t done = 0; done < at.count; done += PIECE) {
    const int64_t count = kiln_min(PIECE, at.count - done);
    real buffers[INPUTS][PIECE];
    const real *in[INPUTS] = {first + done};
    KILN_FOR (i, INPUTS - 1) {
      const kiln_type type = args->tensor[ROWS_FUSED + i].type;
      const int64_t stride = run_stride(args, ROWS_FUSED + i);
      in[i + 1] = kiln_run_as(integers ? KILN_I64 : REAL_TYPE,
                              starts[i] + done * stride * kiln_type_size(type), type, stride, count,
                              buffers[i]);
    }
    (integers ? apply_to_integers : apply_to_floats)(args, in, to + done, count);
  }
}

KILN_CPU_KERNEL(run, rows_args) {
  rows_frame(args, team, FUSES ? apply : NULL);
}
