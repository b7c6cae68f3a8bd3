/* NumPy's .npy files, format versions 1 to 3. */
#ifndef KILN_TOOLS_NPY_H
#define KILN_TOOLS_NPY_H

#include "status.h"

typedef struct npy_array {
  char descr[16]; /* as the file has it, such as "<f4" */
  char kind;      /* f, i, u or b */
  int size;
  bool big_endian;
  kiln_type type; /* KILN_NO_TYPE if Kiln has none like it */
  int rank;
  int64_t shape[KILN_MAX_RANK], strides[KILN_MAX_RANK];
  unsigned char *data;
} npy_array;

outcome npy_read(const char *path, npy_array *array);
void npy_free(npy_array *array);
/* Converts one of the file's values, with one rounding, into element `at` of `to`. */
void npy_convert(const npy_array *array, const int64_t *coord, kiln_type type, void *to,
                 int64_t at);
/* Says on standard error, after `name`, if any of the file's values is out of the type's range. */
void npy_warn_of_range(const npy_array *array, kiln_type type, const char *name);

/* Writes the logical tensor in C order, and a type that NumPy lacks as f32 or i8. An existing file
 * is replaced only by a whole new one. */
outcome npy_write(const char *path, const kiln_operand *tensor, const void *first_element);

#endif
