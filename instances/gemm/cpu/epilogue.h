/* An instance's finisher. It reads the compute type at run time, once for each run. The including
 * kernel has included its op's places.h. */
#ifndef KILN_GEMM_CPU_EPILOGUE_H
#define KILN_GEMM_CPU_EPILOGUE_H

#include "gemm/cpu/frame.h"
#include "gemm/formula.h"

static const void *run_in(kiln_type compute, const void *from, kiln_type type, int64_t step,
                          int64_t count, void *room) {
  if (type == compute && step == 1)
    return from;
  KILN_FRAME(gemm_read)(room, compute, from, type, step, count);
  return room;
}

/* `others` has c or NULL, and then the epilogue's further inputs. The scalars are copied, so that
 * the stores cannot change them. */
#define APPLY(type, suffix)                                                                        \
  static void apply_##suffix(const gemm_data *data, const void *sums,                              \
                             const void *const others[INPUTS], void *to, int64_t count) {          \
    gemm_scalar scalars[KILN_MAX_SCALARS];                                                         \
    __builtin_memcpy(scalars, data->scalar, sizeof scalars);                                       \
    const type *runs[INPUTS];                                                                      \
    __builtin_memcpy((void *)runs, (const void *)others, sizeof runs);                             \
    EACH_ELEMENT (i, count) {                                                                      \
      type in[INPUTS] = {times_alpha_##suffix(scalars, ((const type *)sums)[i])};                  \
      if (runs[0])                                                                                 \
        in[0] = plus_beta_c_##suffix(scalars, in[0], runs[0][i]);                                  \
      KILN_FOR (t, OPERANDS)                                                                       \
        in[1 + t] = runs[1 + t][i];                                                                \
      ((type *)to)[i] = epilogue_##suffix(scalars, in);                                            \
    }                                                                                              \
  }

APPLY(float, f32)
APPLY(double, f64)
APPLY(int64_t, i64)

static void finish(const cpu_args *args, const gemm_batch *batch, int64_t row, int64_t column,
                   const void *sums, int64_t count) {
  const gemm_data *data = &args->data;
  const kiln_type compute = data->compute;
  _Alignas(KILN_CACHE_LINE) uint64_t rooms[INPUTS + 1][RUN];
  const places in = places_of(data, args->geometry, batch);
  const kiln_place place = place_in(&in, D, row, column);
  if (!place.valid)
    return;
  const void *others[INPUTS] = {0};
  KILN_FOR (t, INPUTS) {
    const gemm_tensor *of = &data->tensor[C + t];
    if (t > 0 || of->data)
      others[t] = run_in(
          compute, of->data + place_in(&in, C + t, row, column).offset * kiln_type_size(of->type),
          of->type, of->strides[args->finish_axis], count, rooms[t]);
  }
  sums = run_in(compute, sums, args->sum_type, 1, count, rooms[INPUTS]);

  const gemm_tensor *d = &data->tensor[D];
  const int64_t step = d->strides[args->finish_axis];
  char *first = d->data + place.offset * kiln_type_size(d->type);
  const bool direct = d->type == compute && step == 1 && !data->atomic;
  (compute == KILN_F32 ? apply_f32
   : compute == KILN_F64
       ? apply_f64
       : apply_i64)(data, sums, others, direct ? (void *)first : rooms[INPUTS], count);
  if (!direct)
    KILN_FRAME(gemm_write)(data, first, step, rooms[INPUTS], count);
}

#endif
