/* What the CPU's GEMM and convolution instances share, and what they give it: a micro-kernel and an
 * epilogue. A frame depends on no instance, so it is compiled once for each instruction set. */
#ifndef KILN_GEMM_CPU_FRAME_H
#define KILN_GEMM_CPU_FRAME_H

#include "gemm/cpu/args.h"
#include "kiln/kernel/cpu_memory.h"

/* Part of a tensor. Strides count elements. */
typedef struct matrix_view {
  const char *first;
  kiln_type type;
  int64_t rows, columns, row_stride, column_stride;
} matrix_view;

static inline matrix_view transposed(matrix_view of) {
  return (matrix_view){of.first, of.type, of.columns, of.rows, of.column_stride, of.row_stride};
}

/* Rows of a, or columns of b, as `rows` by `depth` elements along K. */
static inline matrix_view operand_block(const gemm_data *data, const gemm_batch *batch, int role,
                                        int64_t outer, int64_t rows, int64_t k, int64_t depth) {
  const gemm_tensor *of = &data->tensor[role];
  return (matrix_view){of->data + offset_at(of, batch, outer, k) * kiln_type_size(of->type),
                       of->type,
                       rows,
                       depth,
                       of->strides[OUTER],
                       of->strides[DEPTH]};
}

/* Column c of a row goes to c / panel * panel_pitch + row * pitch + c % panel. A panel is whole
 * vectors, and each row's last vector is filled with zeros. */
typedef struct packing {
  char *to;
  kiln_type type;
  int64_t pitch, panel, panel_pitch;
} packing;

static inline packing packed_rows(void *to, kiln_type type, int64_t pitch) {
  return (packing){to, type, pitch, pitch, pitch};
}

void KILN_FRAME(gemm_pack)(const packing *to, const matrix_view *from);

/* Packs a block of an indirect operand: a in rows along K, and b in rows along N. */
void KILN_FRAME(gemm_pack_indirect)(const cpu_args *args, const gemm_batch *batch, int role,
                                    kiln_span outer, kiln_span k, const packing *to);

/* Calls `run` for a plain GEMM, or else for each group as if it were one. */
void KILN_FRAME(gemm_run_groups)(const cpu_args *args, const kiln_team *team, kiln_cpu_entry *run);

/* Rows that will be read soon. They are asked for a few cache lines at a time, since a burst of
 * prefetches stalls the core. */
typedef struct prefetcher {
  const char *row;
  int64_t rows_left, row_bytes, stride_bytes, at;
  int lines; /* in each call */
} prefetcher;

/* Steps along K between two calls of prefetch_some. */
enum { PREFETCH_STEPS = 32 };

static inline void prefetch_some(prefetcher *next) {
  for (int i = 0; i < next->lines && next->rows_left > 0; i++) {
    kiln_prefetch(next->row, next->at);
    next->at += KILN_CACHE_LINE;
    if (next->at >= next->row_bytes) {
      next->row += --next->rows_left > 0 ? next->stride_bytes : 0;
      next->at = 0;
    }
  }
}

/* Up to a micro-tile's rows of a, times a packed block of b. */
typedef struct strip {
  const char *a, *b;
  char *acc;
  int64_t a_pitch, panel_pitch, acc_pitch;
  int64_t rows, columns, depth;
  bool accumulates; /* or else it overwrites the accumulators */
  prefetcher *next;
} strip;

typedef struct micro_kernel {
  void (*multiply)(const strip *);
  int rows, vectors;
} micro_kernel;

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
  at.batch = batch_at(&args->data, args->group + item);
  return at;
}

static inline char *scratch_of(const cpu_args *args, const kiln_team *team) {
  return args->workspace + team->thread * args->scratch_bytes;
}

/* For a kernel that takes all of a region's rows of a at once. */
static inline void pack_rows(const cpu_args *args, const region *at, int64_t k, int64_t depth,
                             char *to) {
  const packing rows = packed_rows(to, args->acc_type, args->a_pitch);
  if (args->indirect[A]) {
    KILN_FRAME(gemm_pack_indirect)(args, &at->batch, A,
                                   (kiln_span){at->start[A], at->start[A] + at->size[A]},
                                   (kiln_span){k, k + depth}, &rows);
    return;
  }
  const matrix_view a =
      operand_block(&args->data, &at->batch, A, at->start[A], at->size[A], k, depth);
  KILN_FRAME(gemm_pack)(&rows, &a);
}

/* Whether the block at `k` is the first of a run of terms, which starts from zero. */
static inline bool starts_run(const cpu_args *args, int64_t k) {
  return k == 0 || (k >= args->run_k && k % args->run_k == 0);
}

/* Whether the block at `k` is the last of a run, in a problem that has several. */
static inline bool ends_run(const cpu_args *args, int64_t k) {
  const int64_t end = k + args->block_k;
  return args->run_k < args->data.k && (end >= args->data.k || end % args->run_k == 0);
}

/* Adds that run to the totals, for some rows of accumulators from the `first` element on. After the
 * last run, the accumulators hold the whole sums. */
static inline void add_run_to_totals(const cpu_args *args, char *scratch, int64_t k, int64_t first,
                                     int64_t rows, int64_t columns) {
  for (int64_t row = 0, at = first; row < rows; row++, at += args->acc_pitch)
    kiln_add_to_totals((double *)(scratch + args->totals_at) + at,
                       (float *)(scratch + args->acc_at) + at, columns, k < args->run_k);
}

/* An instance's epilogue, on runs of the compute type. `in` is by role: at D the accumulators, at C
 * either c or NULL, and then the function's further inputs. */
typedef void epilogue_loop(const gemm_data *data, const void *const in[KILN_GEMM_ROLES], void *out,
                           int64_t count);

/* How an implicit GEMM reaches tensors that two strides do not describe. NULL is a plain GEMM. */
typedef struct implicit_gemm {
  /* Packs a block of an operand: a in rows along K, and b in rows along N. */
  void (*gather)(const cpu_args *args, const gemm_batch *batch, int role, kiln_span outer,
                 kiln_span k, const packing *to);
  /* Sets where a row starts in d and in the epilogue's inputs. It is false if d lacks the row. */
  bool (*locate_row)(const cpu_args *args, const gemm_batch *batch, int64_t row,
                     int64_t offsets[KILN_GEMM_ROLES]);
} implicit_gemm;

/* Applies the epilogue to a region's accumulators, and stores the results. */
void KILN_FRAME(gemm_store)(const cpu_args *args, const implicit_gemm *implicit,
                            epilogue_loop *epilogue, const region *part, const char *acc,
                            int64_t pitch);
/* A thread's regions, through packed panels. */
void KILN_FRAME(gemm_run_packed)(const cpu_args *args, const kiln_team *team, char *scratch,
                                 micro_kernel micro, const implicit_gemm *implicit,
                                 epilogue_loop *epilogue);
/* The same for a general instance, with its scratch on the stack. */
void KILN_FRAME(gemm_run_general)(const cpu_args *args, const kiln_team *team,
                                  const implicit_gemm *implicit, epilogue_loop *epilogue);

#endif
