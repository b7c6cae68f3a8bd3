/* Converts whole runs, so that the types are looked at once and the loops vectorise. */
#include "gemm/cpu/frame.h"

#include "gemm/atomic.h"

/* Runs the next statement with `known` as a constant that equals a tensor's type. */
#define WITH_TYPE(known, type)                                                                     \
  KILN_FOR (known##_index, KILN_I8)                                                                \
    for (kiln_type known = (kiln_type)(KILN_F64 + known##_index),                                  \
                   due = (kiln_type)((known) == (type));                                           \
         due; due = KILN_NO_TYPE)

static inline void read_as(void *to, kiln_type as, const void *from, kiln_type type,
                           int64_t count) {
  const int size = kiln_type_size(type);
  if (as == KILN_F32 && type != KILN_F64)
    EACH_ELEMENT (i, count)
      ((float *)to)[i] = kiln_decode_f32(type, kiln_load_bits(from, size, i));
  else if (as == KILN_F64)
    EACH_ELEMENT (i, count)
      ((double *)to)[i] = kiln_decode_f64(type, kiln_load_bits(from, size, i));
  else if (as == KILN_I32 && type == KILN_I8)
    EACH_ELEMENT (i, count)
      ((int32_t *)to)[i] = (int32_t)kiln_decode_i64(type, kiln_load_bits(from, size, i));
  else if (kiln_type_is_integer(type))
    EACH_ELEMENT (i, count)
      ((int64_t *)to)[i] = kiln_decode_i64(type, kiln_load_bits(from, size, i));
}

/* A general instance sums integers in f64, whatever it then computes in. */
static void narrow_sums(void *to, kiln_type as, const double *sums, int64_t count) {
  const double most = 0x1p63 - 1024;
  KILN_NO_UNROLL
  for (int64_t i = 0; i < count; i++) {
    if (as == KILN_F32)
      ((float *)to)[i] = (float)sums[i];
    else
      ((int64_t *)to)[i] = (int64_t)(sums[i] > most ? most : sums[i] < -most ? -most : sums[i]);
  }
}

static void move_strided(void *to, int64_t to_step, const void *from, int64_t from_step, int bytes,
                         int64_t count) {
  KILN_WITH_SIZE (size, bytes) {
    KILN_NO_UNROLL
    for (int64_t i = 0; i < count; i++)
      kiln_store_bits(to, size, i * to_step, kiln_load_bits(from, size, i * from_step));
  }
}

void KILN_FRAME(gemm_read)(void *to, kiln_type as, const void *from, kiln_type type, int64_t step,
                           int64_t count) {
  uint64_t gathered[RUN];
  if (step != 1) {
    move_strided(gathered, 1, from, step, kiln_type_size(type), count);
    from = gathered;
  }
  if (as == type)
    __builtin_memcpy(to, from, (size_t)(count * kiln_type_size(type)));
  else if (type == KILN_F64)
    narrow_sums(to, as, from, count);
  else
    WITH_TYPE (known, type)
      read_as(to, as, from, known, count);
}

static inline void write_as(void *to, kiln_type type, const void *from, kiln_type compute,
                            int64_t count) {
  const int size = kiln_type_size(type);
  if (compute == KILN_F32 && type != KILN_F64)
    EACH_ELEMENT (i, count)
      kiln_store_bits(to, size, i, kiln_encode_f32(type, ((const float *)from)[i]));
  else if (compute == KILN_F64)
    EACH_ELEMENT (i, count)
      kiln_store_bits(to, size, i, kiln_encode_f64(type, ((const double *)from)[i]));
  else if (kiln_type_is_integer(type))
    EACH_ELEMENT (i, count)
      kiln_store_bits(to, size, i, kiln_encode_i64(type, ((const int64_t *)from)[i]));
}

static void add_run(char *to, kiln_type type, int64_t step, const void *from, kiln_type compute,
                    int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    char *element = to + i * step * kiln_type_size(type);
    if (compute == KILN_F32)
      add_to_f32(element, type, ((const float *)from)[i]);
    else if (compute == KILN_F64)
      add_to_f64(element, type, ((const double *)from)[i]);
    else
      add_to_i64(element, type, ((const int64_t *)from)[i]);
  }
}

void KILN_FRAME(gemm_write)(const gemm_data *data, void *to, int64_t step, const void *from,
                            int64_t count) {
  const kiln_type type = data->tensor[D].type;
  uint64_t rounded[RUN];
  if (data->atomic) {
    add_run(to, type, step, from, data->compute, count);
    return;
  }
  WITH_TYPE (known, type)
    write_as(step == 1 ? to : rounded, known, from, data->compute, count);
  if (step != 1)
    move_strided(to, step, rounded, 1, kiln_type_size(type), count);
}
