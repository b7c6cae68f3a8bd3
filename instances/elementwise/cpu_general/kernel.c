/* Walks the output in memory order. Short runs are converted to the compute type and back, while
 * they are in the first-level cache. */
#include "elementwise/cpu/frame.h"
#include "kiln/kernel/cpu_convert.h"
#include "kiln/kernel/cpu_memory.h"

enum { TENSORS = INPUTS + OUTPUTS, RUN = 128, PIECE = TENSORS <= 4 ? 1024 : 256 };

/* An output is an input exactly or not at all, so iterations are independent. */
#define APPLY_IN(type, suffix)                                                                     \
  static void apply_##suffix(const elementwise_data *data, void *const given[TENSORS],             \
                             int64_t count) {                                                      \
    type scalars[KILN_MAX_SCALARS] = {0}, *run[TENSORS];                                           \
    KILN_FOR (s, SCALARS)                                                                          \
      scalars[s] = data->scalar[s].suffix;                                                         \
    KILN_FOR (t, TENSORS)                                                                          \
      run[t] = given[t];                                                                           \
    KILN_SIMD_FOR (i, count) {                                                                     \
      type in[INPUTS], out[OUTPUTS];                                                               \
      KILN_FOR (t, INPUTS)                                                                         \
        in[t] = run[t][i];                                                                         \
      kiln_fn_##suffix(in, scalars, out);                                                          \
      KILN_FOR (o, OUTPUTS)                                                                        \
        run[INPUTS + o][i] = out[o];                                                               \
    }                                                                                              \
  }

APPLY_IN(float, f32)
APPLY_IN(double, f64)
APPLY_IN(int64_t, i64)

static inline void apply(const linear_args *args, void *const run[TENSORS], int64_t count) {
  if (args->compute == KILN_F32)
    apply_f32(&args->data, run, count);
  else if (args->compute == KILN_F64)
    apply_f64(&args->data, run, count);
  else if (args->compute == KILN_I64)
    apply_i64(&args->data, run, count);
  else
    __builtin_trap();
}

/* A walk asks for one row at a time. */
static void apply_to_runs(const void *untyped, const runs *todo) {
  const linear_args *args = untyped;
  _Alignas(KILN_CACHE_LINE) char converted[TENSORS][RUN * sizeof(double)];
  int64_t size[TENSORS];
  KILN_FOR (t, TENSORS)
    size[t] = kiln_type_size(args->tensor[t].type);
  for (int64_t done = 0; done < todo->count; done += RUN) {
    const int64_t count = kiln_min(RUN, todo->count - done);
    void *run[TENSORS];
    KILN_FOR (t, TENSORS) {
      const kiln_type type = args->tensor[t].type;
      char *own = todo->first[t] + done * size[t];
      KILN_NO_UNROLL
      for (int64_t line = 0; line < count * size[t]; line += KILN_CACHE_LINE)
        kiln_prefetch(own, todo->ahead[t] + line);
      run[t] = type == args->compute ? own : converted[t];
      if (t < INPUTS && type != args->compute)
        kiln_read_run(converted[t], args->compute, own, type, 1, count);
    }
    apply(args, run, count);
    for (int t = INPUTS; t < TENSORS; t++)
      if (args->tensor[t].type != args->compute)
        kiln_write_run(todo->first[t] + done * size[t], args->tensor[t].type, 1, converted[t],
                       args->compute, count);
  }
}

KILN_CPU_KERNEL(run, linear_args) {
  _Alignas(KILN_CACHE_LINE) char buffers[TENSORS][PIECE * sizeof(double)];
  const inner_loop loop = {apply_to_runs, INPUTS, TENSORS, .bypass_cache = false};
  KILN_FRAME(elementwise_walk)(args, &loop, (walk_buffers){buffers[0], sizeof buffers[0], PIECE},
                               team);
}
