/* The general kernel's epilogue, of one element, with every type read at run time. */
#ifndef KILN_GEMM_GENERAL_EPILOGUE_H
#define KILN_GEMM_GENERAL_EPILOGUE_H

#include "gemm/atomic.h"
#include "gemm/formula.h"

/* All that the general kernel knows of its op: where an element of one of a product's tensors is.
 * The coordinate is within the product's sizes. */
typedef kiln_place element_locator(const void *product, int role, kiln_index row,
                                   kiln_index column);

#define APPLY_IN(type, suffix, product)                                                            \
  do {                                                                                             \
    type narrow[INPUTS] = {times_alpha_##suffix(data->scalar, (type)(product))};                   \
    if (data->tensor[C].data)                                                                      \
      narrow[0] = plus_beta_c_##suffix(data->scalar, narrow[0], (type)in[0]);                      \
    KILN_FOR (i, EXTRA_INPUTS)                                                                     \
      narrow[1 + i] = (type)in[1 + i];                                                             \
    return (double)epilogue_##suffix(data->scalar, narrow);                                        \
  } while (0)

/* `in` has c, and then the fused function's further inputs. The ops refuse i64 tensors, so a double
 * holds each input exactly, and each result that does not saturate. */
static inline double apply_formula(const gemm_data *data, double acc, const double in[INPUTS]) {
  const double most = 0x1p63 - 1024;
  if (data->compute == KILN_F32)
    APPLY_IN(float, f32, acc);
  if (data->compute == KILN_F64)
    APPLY_IN(double, f64, acc);
  APPLY_IN(int64_t, i64, acc > most ? most : acc < -most ? -most : acc);
}

KILN_GLUE void finish_element(const gemm_data *data, element_locator *locate, const void *product,
                              int64_t row, int64_t column, double acc) {
  const kiln_place place = locate(product, D, row, column);
  if (!place.valid)
    return;
  double in[INPUTS] = {0};
  KILN_FOR (i, INPUTS) {
    const gemm_tensor *tensor = &data->tensor[C + i];
    if (tensor->data)
      in[i] = kiln_load_f64(tensor->type, tensor->data, locate(product, C + i, row, column).offset);
  }
  const double value = apply_formula(data, acc, in);
  const gemm_tensor *d = &data->tensor[D];
  if (data->atomic)
    add_to_f64(d->data + kiln_type_bytes(d->type, place.offset), d->type, value);
  else
    kiln_store_f64(d->type, d->data, place.offset, value);
}

#endif
