/* Packs an operand that has a scale, a zero, gathered rows or 4-bit elements. It goes a run at a
 * time, along the axis on which the operand's elements are nearer. */
#include "gemm/cpu/frame.h"

#include "kiln/kernel/cpu_convert.h"

enum { RUN = 256 };

/* `at` is its first element in the whole operand. */
typedef struct run {
  const gemm_batch *batch;
  int axis;
  int64_t at[2], count;
  kiln_type type;
  char *values;
} run;

/* `by` has an element for each, or with a `step` of 0 one for all. */
#define ADJUST(type)                                                                               \
  do {                                                                                             \
    __typeof__(type) *to = (__typeof__(type) *)values;                                             \
    const type *from = by;                                                                         \
    KILN_SIMD_FOR (i, count)                                                                       \
      to[i] = subtracts ? to[i] - from[i * step] : to[i] * from[i * step];                         \
  } while (0)

KILN_GLUE void adjust(kiln_type type, char *values, const void *by, int step, bool subtracts,
                      int64_t count) {
  if (type == KILN_F32)
    ADJUST(float);
  else
    ADJUST(double);
}

/* Subtracts the zero, or multiplies by the scale. */
static void apply(const gemm_scaling *scaling, const gemm_tensor *tensor, const run *of) {
  const bool subtracts = tensor == &scaling->zero;
  const int64_t size = kiln_type_size(of->type), stride = tensor->strides[of->axis];
  const int64_t start = of->at[of->axis], block = scaling->block[of->axis].size;
  const int64_t blocks = stride == 0 ? 1 : (start + of->count - 1) / block - start / block + 1;
  double loaded[RUN];
  kiln_read_run_at(loaded, of->type, tensor->data, tensor->type,
                   scale_offset(scaling, tensor, of->batch, of->at[OUTER], of->at[DEPTH]), stride,
                   blocks);
  if (blocks == of->count) {
    adjust(of->type, of->values, loaded, 1, subtracts, of->count);
    return;
  }
  for (int64_t i = 0, done = 0; i < blocks; i++) {
    const int64_t end = i + 1 < blocks ? (start / block + i + 1) * block - start : of->count;
    adjust(of->type, of->values + done * size, (char *)loaded + i * size, 0, subtracts, end - done);
    done = end;
  }
}

static void read_run(const cpu_args *args, int role, run of) {
  const gemm_tensor *tensor = &args->data.tensor[role];
  const gemm_scaling *scaling = &args->scaling[role];
  of.at[OUTER] = source_row(&args->groups, role, of.at[OUTER]);
  if (of.at[OUTER] < 0) {
    __builtin_memset(of.values, 0, (size_t)(of.count * kiln_type_size(of.type)));
    return;
  }
  kiln_read_run_at(of.values, of.type, tensor->data, tensor->type,
                   offset_at(tensor, of.batch, of.at[OUTER], of.at[DEPTH]),
                   tensor->strides[of.axis], of.count);
  if (scaling->zero.data)
    apply(scaling, &scaling->zero, &of);
  if (scaling->scale.data)
    apply(scaling, &scaling->scale, &of);
}

static inline char *place_in(const packing *to, int size, int64_t row, int64_t column) {
  return to->to +
         (column / to->panel * to->panel_pitch + row * to->pitch + column % to->panel) * size;
}

static inline void put_in_column(const packing *to, int size, int64_t row, int64_t column,
                                 const run *from) {
  char *first = place_in(to, size, row, column);
  for (int64_t i = 0; i < from->count; i++)
    kiln_store_bits(first, size, i * to->pitch, kiln_load_bits(from->values, size, i));
}

static void put_in_row(const packing *to, int size, int64_t row, int64_t column, const run *from) {
  for (int64_t done = 0, length = 0; done < from->count; done += length) {
    length = kiln_min(from->count - done, to->panel - (column + done) % to->panel);
    __builtin_memcpy(place_in(to, size, row, column + done), from->values + done * size,
                     (size_t)(length * size));
  }
}

void KILN_FRAME(gemm_pack_indirect)(const cpu_args *args, const gemm_batch *batch, int role,
                                    kiln_span outer, kiln_span k, const packing *to) {
  const int size = kiln_type_size(to->type), row_axis = role == A ? DEPTH : OUTER;
  const int64_t *strides = args->data.tensor[role].strides;
  const int64_t sizes[] = {outer.end - outer.begin, k.end - k.begin};
  const int64_t first[] = {args->origin[role] + outer.begin, args->origin[BY_TERMS] + k.begin};
  const int axis =
      strides[OUTER] == 1 && strides[DEPTH] != 1 && !gathers(&args->groups, role) ? OUTER : DEPTH;
  const int64_t whole = sizes[row_axis] & -(int64_t)(KILN_VECTOR_BYTES / size);
  for (int64_t row = 0; whole < sizes[row_axis] && row < sizes[!row_axis]; row++)
    __builtin_memset(place_in(to, size, row, whole), 0, KILN_VECTOR_BYTES);
  _Alignas(KILN_CACHE_LINE) char values[RUN * sizeof(double)];
  run each = {.batch = batch, .axis = axis, .type = to->type, .values = values};
  for (int64_t line = 0; line < sizes[!axis]; line++) {
    for (int64_t along = 0; along < sizes[axis]; along += RUN) {
      each.at[!axis] = first[!axis] + line, each.at[axis] = first[axis] + along;
      each.count = kiln_min(RUN, sizes[axis] - along);
      read_run(args, role, each);
      if (axis == row_axis)
        put_in_row(to, size, line, along, &each);
      else if (size == 4)
        put_in_column(to, 4, along, line, &each);
      else
        put_in_column(to, 8, along, line, &each);
    }
  }
}
