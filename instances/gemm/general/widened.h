/* The end of a general instance's work: one sum into d, with every type read at run time. */
#ifndef KILN_GEMM_GENERAL_WIDENED_H
#define KILN_GEMM_GENERAL_WIDENED_H

#include "gemm/atomic.h"
#include "gemm/formula.h"

static inline double read_widened(const gemm_tensor *tensor, int64_t offset) {
  return kiln_decode_f64(tensor->type,
                         kiln_load_bits(tensor->data, kiln_type_size(tensor->type), offset));
}

#define APPLY_IN(type, suffix, product)                                                            \
  do {                                                                                             \
    type narrow[INPUTS] = {times_alpha_##suffix(data->scalar, (type)(product))};                   \
    if (data->tensor[C].data)                                                                      \
      narrow[0] = plus_beta_c_##suffix(data->scalar, narrow[0], (type)in[0]);                      \
    KILN_FOR (i, OPERANDS)                                                                         \
      narrow[1 + i] = (type)in[1 + i];                                                             \
    return (double)epilogue_##suffix(data->scalar, narrow);                                        \
  } while (0)

/* `in` has c, and then the epilogue's further inputs. */
static inline double apply_widened(const gemm_data *data, double sum, const double in[INPUTS]) {
  const double most = 0x1p63 - 1024;
  if (data->compute == KILN_F32)
    APPLY_IN(float, f32, sum);
  if (data->compute == KILN_F64)
    APPLY_IN(double, f64, sum);
  APPLY_IN(int64_t, i64, sum > most ? most : sum < -most ? -most : sum);
}

KILN_GLUE void finish_widened(const gemm_data *data, const places *of, int64_t row, int64_t column,
                              double sum) {
  const kiln_place place = place_in(of, D, row, column);
  if (!place.valid)
    return;
  double in[INPUTS] = {0};
  KILN_FOR (i, INPUTS) {
    const gemm_tensor *tensor = &data->tensor[C + i];
    if (tensor->data)
      in[i] = read_widened(tensor, place_in(of, C + i, row, column).offset);
  }
  const double value = apply_widened(data, sum, in);
  const gemm_tensor *d = &data->tensor[D];
  const int size = kiln_type_size(d->type);
  char *element = d->data + place.offset * size;
  if (data->atomic)
    add_to_f64(element, d->type, value);
  else
    kiln_store_bits(element, size, 0, kiln_encode_f64(d->type, value));
}

#endif
