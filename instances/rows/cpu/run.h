/* A run's inputs as arrays of the compute type, and its outputs. */
#ifndef KILN_ROWS_CPU_RUN_H
#define KILN_ROWS_CPU_RUN_H

#include "kiln/kernel/cpu_memory.h"
#include "rows/cpu/frame.h"
#include "rows/formula.h"

/* Two vectors' worth of independent sums hide the latency of an addition. */
enum { RUN = ROWS_RUN_BYTES / sizeof(real), LANES = 2 * KILN_VECTOR_BYTES / sizeof(real) };

/* One thread's state. dsum and a bias never come together, and so share a buffer. */
typedef struct worker {
  const rows_args *args;
  rows_function *function;
  /* By role: where the task's first row starts, and the bytes of an element. */
  char *start[ROWS_FUSED];
  int64_t size[ROWS_FUSED];
  _Alignas(KILN_CACHE_LINE) real x[RUN], second[RUN], scale[RUN], addend[RUN], result[RUN];
} worker;

typedef struct run {
  run_place at;
  const real *x, *second, *dsum, *scale, *bias;
  whole place, place_step;
} run;

static inline void move_to_row(worker *by, int64_t number) {
  KILN_FOR (i, ROWS_FUSED - ROWS_RESULT) {
    const int role = ROWS_RESULT + i;
    if ((role < ROWS_X ? FORMULA_HAS(WRITES) : reads(role)) && has_tensor(by->args, role))
      by->start[role] =
          by->args->tensor[role].data + row_offset(by->args, role, number) * by->size[role];
  }
}

static inline char *start_of(const worker *by, int role, run_place at) {
  return by->start[role] + column_offset(by->args, role, at.k) * by->size[role];
}

static const real zeros[RUN] = {0}, ones[RUN] = {[0 ... RUN - 1] = 1};

/* At least LANES numbers can be read from the result. */
__attribute__((noinline)) static const real *
convert(const rows_args *args, int role, const char *from, int64_t count, real *buffer) {
  const kiln_type type = args->tensor[role].type,
                  as = args->compute == KILN_I64 ? KILN_I64 : REAL_TYPE;
  const int64_t stride = run_stride(args, role);
  __builtin_memset(buffer, 0, LANES * sizeof(real));
  kiln_read_run(buffer, as, from, type, stride ? stride : 1, stride ? count : 1);
  const real first = buffer[0];
  KILN_SIMD_FOR (i, stride ? 0 : count)
    buffer[i] = first;
  return buffer;
}

KILN_GLUE const real *input(const worker *by, int role, run_place at, real *buffer) {
  const rows_args *args = by->args;
  if (!reads(role) || !has_tensor(args, role))
    return role == ROWS_SCALE ? ones : zeros;
  const char *from = start_of(by, role, at);
  if (args->tensor[role].type == REAL_TYPE && run_stride(args, role) == 1 && at.count >= LANES)
    return (const real *)from;
  return convert(args, role, from, at.count, buffer);
}

/* Memory that a pass will want soon: the inputs some way ahead, and where a run's results go. */
typedef struct ahead {
  const char *start[3];
  int64_t skip[3], size[3];
} ahead;

enum { AHEAD = 1 + FORMULA_HAS(READS_SECOND) + FORMULA_HAS(WRITES) };

/* The inputs are `distance` elements further along a row. Nothing is read, so they need not exist.
 */
KILN_GLUE ahead ahead_of(const worker *by, run_place at, int64_t distance) {
  const rows_args *args = by->args;
  ahead made;
  KILN_FOR (i, AHEAD) {
    const int wanted = i == AHEAD - 1 && FORMULA_HAS(WRITES) ? ROWS_RESULT : ROWS_X + i;
    const int role = has_tensor(args, wanted) ? wanted : ROWS_X;
    const int64_t size = by->size[role];
    made.start[i] = start_of(by, role, at);
    made.skip[i] =
        role == ROWS_RESULT && !args->across ? 0 : distance * args->tensor[role].strides[0] * size;
    made.size[i] = run_stride(args, role) == 1 ? size : 0;
  }
  return made;
}

/* For one cache line's worth of the compute type. */
static inline void prefetch(const ahead *of, int tensor, int64_t element) {
  kiln_prefetch(of->start[tensor], of->skip[tensor] + element * of->size[tensor]);
}

enum { LINE = KILN_CACHE_LINE / sizeof(real) };

/* The sum as it is stored. */
KILN_GLUE void add_residual(const rows_args *args, run *to, real *sums, real *spare) {
  const kiln_type type = args->tensor[ROWS_SUM].type, compute = args->compute;
  KILN_SIMD_FOR (i, to->at.count)
    sums[i] = rounded_as(compute, to->x[i] + to->second[i]);
  to->x = sums;
  if (kiln_type_holds(type, REAL_TYPE))
    return;
  kiln_write_run(spare, type, 1, sums, REAL_TYPE, to->at.count);
  kiln_read_run(sums, REAL_TYPE, spare, type, 1, to->at.count);
}

/* It takes the buffers from `room` on. Only the last pass of a forward norm needs its scale and its
 * bias. */
KILN_GLUE run read_run(worker *by, run_place at, bool applies, int room) {
  const rows_args *args = by->args;
  run made = {at,
              input(by, ROWS_X, at, by->x + room),
              input(by, ROWS_SECOND, at, by->second + room),
              .dsum = zeros,
              .scale = ones,
              .bias = zeros};
  if (applies || FORMULA_HAS(SUMS_COLUMNS))
    made.scale = input(by, ROWS_SCALE, at, by->scale + room);
  if (applies) {
    made.dsum = input(by, ROWS_DSUM, at, by->addend + room);
    made.bias = input(by, ROWS_BIAS, at, by->addend + room);
  }
  made.place = (whole)column_offset(args, ROWS_PLACE, at.k);
  made.place_step = args->across ? 0 : (whole)args->tensor[ROWS_PLACE].strides[0];
  if (FORMULA_HAS(ADDS_RESIDUAL) && has_tensor(args, ROWS_SECOND))
    add_residual(args, &made, by->x + room, by->result);
  if (FORMULA_HAS(FUSES_BEFORE) && by->function) {
    by->function(args, at, made.x, by->x + room);
    made.x = by->x + room;
  }
  return made;
}

KILN_GLUE element element_of(const settings *with, const run *in, int64_t i) {
  element made = {in->x[i],
                  reads(ROWS_SECOND) ? in->second[i] : 0,
                  reads(ROWS_DSUM) ? in->dsum[i] : 0,
                  reads(ROWS_SCALE) ? in->scale[i] : 1,
                  reads(ROWS_BIAS) ? in->bias[i] : 0,
                  in->place + (whole)i * in->place_step};
  made.x = value_of(with, &made);
  return made;
}

/* Where a run's results go first: the tensor itself, if it can take them as they are. */
KILN_GLUE real *result_room(worker *by, run_place at) {
  const rows_args *args = by->args;
  const bool direct = args->tensor[ROWS_RESULT].type == REAL_TYPE &&
                      run_stride(args, ROWS_RESULT) == 1 && !by->function;
  return direct ? (real *)start_of(by, ROWS_RESULT, at) : by->result;
}

static inline void write_output(const worker *by, int role, run_place at, const real *from) {
  const rows_args *args = by->args;
  kiln_write_run(start_of(by, role, at), args->tensor[role].type, run_stride(args, role), from,
                 REAL_TYPE, at.count);
}

KILN_GLUE void write_outputs(worker *by, const run *of, real *results) {
  if (FORMULA_HAS(FUSES_AFTER) && by->function)
    by->function(by->args, of->at, results, results);
  if (FORMULA_HAS(ADDS_RESIDUAL) && has_tensor(by->args, ROWS_SUM))
    write_output(by, ROWS_SUM, of->at, of->x);
  if (results == by->result)
    write_output(by, ROWS_RESULT, of->at, results);
}

static inline settings settings_for(const rows_args *args, rows_reduction how) {
  return settings_of(args, how, args->tensor[ROWS_SECOND].type);
}

/* A slab's sums of dscale. Those of dbias are `columns.dbias` further on. */
static inline real *slab_sums(const rows_args *args, int64_t slab) {
  return (real *)(args->workspace + args->sums_at) + slab * args->length;
}

#endif
