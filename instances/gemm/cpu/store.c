/* Takes a region's accumulators through the epilogue to d, in runs along d's nearer axis. */
#include "gemm/cpu/frame.h"

#include "gemm/atomic.h"
#include "kiln/kernel/cpu_convert.h"

enum { RUN_BYTES = 1024 };

/* The tensors of d's shape, by role, as the runs of one region reach them. */
typedef struct result_tensors {
  const cpu_args *args;
  epilogue_loop *epilogue;
  int roles;   /* those from here on are absent */
  int64_t run; /* in elements */
  int64_t acc_size, size[KILN_GEMM_ROLES], stride[KILN_GEMM_ROLES];
  /* The epilogue can use d's own memory; and that of every tensor, and the accumulators'. */
  bool d_in_place, all_in_place;
} result_tensors;

static inline void describe(const cpu_args *args, epilogue_loop *epilogue, result_tensors *of) {
  const gemm_data *data = &args->data;
  of->args = args, of->epilogue = epilogue;
  of->run = kiln_type_size(data->compute) == sizeof(float) ? RUN_BYTES / 4 : RUN_BYTES / 8;
  of->acc_size = kiln_type_size(args->acc_type);
  of->roles = KILN_GEMM_ROLES;
  while (of->roles > D + 1 && !data->tensor[of->roles - 1].data)
    of->roles--;
  const gemm_tensor *d = &data->tensor[D];
  of->d_in_place = d->type == data->compute && d->strides[args->store_axis] == 1 && !data->atomic;
  of->all_in_place = of->d_in_place && args->acc_type == data->compute;
  KILN_NO_UNROLL
  for (int role = D; role < of->roles; role++) {
    const gemm_tensor *tensor = &data->tensor[role];
    of->size[role] = kiln_type_size(tensor->type);
    of->stride[role] = tensor->strides[args->store_axis];
    of->all_in_place &= !tensor->data || (tensor->type == data->compute && of->stride[role] == 1);
  }
}

__attribute__((noinline)) static void add_atomically(char *to, kiln_type type, int64_t stride,
                                                     const void *from, kiln_type compute,
                                                     int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    char *element = to + i * stride * kiln_type_size(type);
    if (compute == KILN_F32)
      add_to_f32(element, type, ((const float *)from)[i]);
    else if (compute == KILN_F64)
      add_to_f64(element, type, ((const double *)from)[i]);
    else
      add_to_i64(element, type, ((const int64_t *)from)[i]);
  }
}

__attribute__((noinline)) static void store_converted(const result_tensors *of,
                                                      const int64_t *offsets, int64_t skip,
                                                      const char *acc, int64_t count) {
  _Alignas(KILN_CACHE_LINE) char buffers[KILN_GEMM_ROLES - D][RUN_BYTES];
  const gemm_data *data = &of->args->data;
  const kiln_type compute = data->compute, acc_type = of->args->acc_type;
  for (int64_t done = 0; done < count; done += of->run) {
    const int64_t length = kiln_min(of->run, count - done);
    const void *in[KILN_GEMM_ROLES];
    in[D] = kiln_run_as(compute, acc + done * of->acc_size, acc_type, 1, length, buffers[0]);
    in[C] = NULL;
    KILN_NO_UNROLL
    for (int role = C; role < of->roles; role++) {
      const gemm_tensor *tensor = &data->tensor[role];
      const int64_t offset = offsets[role] + (skip + done) * of->stride[role];
      if (tensor->data)
        in[role] = kiln_run_as(compute, tensor->data + offset * of->size[role], tensor->type,
                               of->stride[role], length, buffers[role - D]);
    }
    const gemm_tensor *d = &data->tensor[D];
    char *to = d->data + (offsets[D] + (skip + done) * of->stride[D]) * of->size[D];
    char *results = of->d_in_place ? to : buffers[0];
    of->epilogue(data, in, results, length);
    if (data->atomic)
      add_atomically(to, d->type, of->stride[D], results, compute, length);
    else if (!of->d_in_place)
      kiln_write_run(to, d->type, of->stride[D], results, compute, length);
  }
}

/* `count` accumulators along the store axis, whose results are `skip` such steps past `offsets`. */
static inline void store_line(const result_tensors *of, const int64_t *offsets, int64_t skip,
                              const char *acc, int64_t count) {
  if (!of->all_in_place) {
    store_converted(of, offsets, skip, acc, count);
    return;
  }
  const gemm_data *data = &of->args->data;
  const void *in[KILN_GEMM_ROLES];
  in[D] = acc, in[C] = NULL;
  KILN_NO_UNROLL
  for (int role = C; role < of->roles; role++)
    if (data->tensor[role].data)
      in[role] = data->tensor[role].data + (offsets[role] + skip) * of->acc_size;
  of->epilogue(data, in, data->tensor[D].data + (offsets[D] + skip) * of->acc_size, count);
}

static inline void locate(const result_tensors *of, const gemm_batch *batch, int64_t row,
                          int64_t column, int64_t *offsets) {
  KILN_NO_UNROLL
  for (int role = D; role < of->roles; role++)
    offsets[role] = offset_at(&of->args->data.tensor[role], batch, row, column);
}

static inline void advance(const result_tensors *of, int axis, int64_t *offsets) {
  KILN_NO_UNROLL
  for (int role = D; role < of->roles; role++)
    offsets[role] += of->args->data.tensor[role].strides[axis];
}

static void store_rows(const result_tensors *of, const region *part, const char *acc,
                       int64_t pitch) {
  int64_t offsets[KILN_GEMM_ROLES] = {0};
  locate(of, &part->batch, part->start[AXIS_M], part->start[AXIS_N], offsets);
  for (int64_t row = 0; row < part->size[AXIS_M]; row++, advance(of, AXIS_M, offsets))
    store_line(of, offsets, 0, acc + row * pitch * of->acc_size, part->size[AXIS_N]);
}

static void store_implicit_rows(const result_tensors *of, const implicit_gemm *implicit,
                                const region *part, const char *acc, int64_t pitch) {
  int64_t offsets[KILN_GEMM_ROLES] = {0};
  for (int64_t row = 0; row < part->size[AXIS_M]; row++)
    if (implicit->locate_row(of->args, &part->batch, part->start[AXIS_M] + row, offsets))
      store_line(of, offsets, part->start[AXIS_N], acc + row * pitch * of->acc_size,
                 part->size[AXIS_N]);
}

/* Transposes a few columns of accumulators at a time. */
__attribute__((noinline)) static void store_columns(const result_tensors *of, const region *part,
                                                    const char *acc, int64_t pitch) {
  enum { COLUMNS = 8, COLUMN_BYTES = 512 };
  _Alignas(KILN_CACHE_LINE) char columns[COLUMNS][COLUMN_BYTES];
  const kiln_type type = of->args->acc_type;
  const int64_t height = COLUMN_BYTES / of->acc_size;
  const packing to = packed_rows(columns, type, height);
  for (int64_t top = 0; top < part->size[AXIS_M]; top += height) {
    int64_t offsets[KILN_GEMM_ROLES] = {0};
    locate(of, &part->batch, part->start[AXIS_M] + top, part->start[AXIS_N], offsets);
    for (int64_t left = 0; left < part->size[AXIS_N]; left += COLUMNS) {
      const matrix_view block = {.first = acc + (top * pitch + left) * of->acc_size,
                                 .type = type,
                                 .rows = kiln_min(COLUMNS, part->size[AXIS_N] - left),
                                 .columns = kiln_min(height, part->size[AXIS_M] - top),
                                 .row_stride = 1,
                                 .column_stride = pitch};
      KILN_FRAME(gemm_pack)(&to, &block);
      for (int64_t i = 0; i < block.rows; i++, advance(of, AXIS_N, offsets))
        store_line(of, offsets, 0, columns[i], block.columns);
    }
  }
}

void KILN_FRAME(gemm_store)(const cpu_args *args, const implicit_gemm *implicit,
                            epilogue_loop *epilogue, const region *part, const char *acc,
                            int64_t pitch) {
  result_tensors tensors;
  describe(args, epilogue, &tensors);
  if (implicit)
    store_implicit_rows(&tensors, implicit, part, acc, pitch);
  else if (args->store_axis == AXIS_N)
    store_rows(&tensors, part, acc, pitch);
  else
    store_columns(&tensors, part, acc, pitch);
}
