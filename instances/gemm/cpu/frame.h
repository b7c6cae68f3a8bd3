/* What CPU instances share, compiled once for each instruction set, and what they give it. */
#ifndef KILN_GEMM_CPU_FRAME_H
#define KILN_GEMM_CPU_FRAME_H

#include "gemm/cpu/args.h"

#include "common/cpu_memory.h"

/* Elements that are converted, or finished, at a time. */
enum { RUN = 256 };

/* A loop over a run whose elements do not depend on each other. */
#define EACH_ELEMENT(i, count)                                                                     \
  _Pragma(                                                                                         \
      "clang loop vectorize(assume_safety) interleave_count(1) unroll(disable)") for (int64_t i =  \
                                                                                          0;       \
                                                                                      (i) <        \
                                                                                      (count);     \
                                                                                      (i)++)

/* Part of a tensor, as lines. Strides count elements. */
typedef struct lines {
  const char *first;
  kiln_type type;
  int64_t count, length, stride, step; /* from line to line, and along one */
} lines;

/* Element i of a line goes to i / panel * panel_pitch + line * pitch + i % panel. A panel is whole
 * vectors, and each line's last vector is filled with zeros. */
typedef struct packing {
  char *to;
  kiln_type type;
  int64_t pitch, panel, panel_pitch;
} packing;

/* Into f32, f64, i32 or i64. */
void KILN_FRAME(gemm_read)(void *to, kiln_type as, const void *from, kiln_type type, int64_t step,
                           int64_t count);
/* From the compute type. */
void KILN_FRAME(gemm_write)(const gemm_data *data, void *to, int64_t step, const void *from,
                            int64_t count);
void KILN_FRAME(gemm_pack)(const packing *to, const lines *from);

/* Memory that will be read soon, which is asked for a little at a time. */
typedef struct foresight {
  const char *line;
  int64_t lines_left, line_bytes, stride_bytes, at;
  int pace; /* cache lines in each turn */
} foresight;

static inline void look_ahead(foresight *next) {
  for (int i = 0; i < next->pace && next->lines_left > 0; i++) {
    kiln_prefetch(next->line, next->at);
    next->at += KILN_CACHE_LINE;
    if (next->at >= next->line_bytes) {
      next->line += --next->lines_left > 0 ? next->stride_bytes : 0;
      next->at = 0;
    }
  }
}

/* Steps along K between two turns of look_ahead. */
enum { TURN = 32 };

/* Up to a micro-tile's rows of a, along K, times a packed block of b. */
typedef struct strip {
  const void *a, *b;
  void *sums;
  int64_t a_pitch, panel_pitch, sums_pitch;
  int64_t rows, columns, depth;
  bool adds; /* to the sums that are there */
  foresight *next;
} strip;

typedef struct micro_kernel {
  void (*multiply)(const strip *);
  int rows, vectors;
} micro_kernel;

/* Of the general instances. */
void KILN_FRAME(gemm_strip_f32)(const strip *of);
void KILN_FRAME(gemm_strip_f64)(const strip *of);

typedef struct region {
  gemm_batch batch;
  int64_t start[2], size[2];
} region;

static inline region region_at(const cpu_args *args, int64_t item) {
  region at;
  for (int axis = AXIS_N; axis >= AXIS_M; item /= args->regions[axis--]) {
    at.start[axis] = item % args->regions[axis] * args->region[axis];
    at.size[axis] = kiln_min(args->region[axis], args->data.size[axis] - at.start[axis]);
  }
  at.batch = batch_at(&args->data, item);
  return at;
}

static inline char *scratch_of(const cpu_args *args, const kiln_team *team) {
  return args->workspace + team->thread * args->scratch_bytes;
}

/* A factor's `count` rows of `depth` elements along K. This is all that the loops know of it. */
static inline lines factor_lines(const gemm_data *data, const gemm_batch *batch, int role,
                                 int64_t outer, int64_t count, int64_t k, int64_t depth) {
  const gemm_tensor *of = &data->tensor[role];
  return (lines){of->data + offset_at(of, batch, outer, k) * kiln_type_size(of->type),
                 of->type,
                 count,
                 depth,
                 of->strides[OUTER],
                 of->strides[DEPTH]};
}

static inline lines turned(lines of) {
  return (lines){of.first, of.type, of.length, of.count, of.step, of.stride};
}

/* Applies the epilogue to up to RUN sums along the finish axis, and stores them. */
typedef void finisher(const cpu_args *args, const gemm_batch *batch, int64_t row, int64_t column,
                      const void *sums, int64_t count);

void KILN_FRAME(gemm_finish)(const cpu_args *args, finisher *finish, const region *part,
                             const char *sums, int64_t pitch);
/* Packs a block of a factor that no two strides describe: a with lines along K, and b along N. */
typedef void gatherer(const cpu_args *args, const gemm_batch *batch, int role, kiln_span outer,
                      kiln_span k, const packing *to);

/* A thread's regions, through packed panels. `gather` is NULL for plain matrices. */
void KILN_FRAME(gemm_run_packed)(const cpu_args *args, const kiln_team *team, char *scratch,
                                 micro_kernel micro, gatherer *gather, finisher *finish);
/* The same for a general instance, with its scratch on the stack. */
void KILN_FRAME(gemm_run_general)(const cpu_args *args, const kiln_team *team, gatherer *gather,
                                  finisher *finish);

#endif
