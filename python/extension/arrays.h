/* Reads where an array's elements are, whichever library it is from. */
#ifndef KILN_PYTHON_ARRAYS_H
#define KILN_PYTHON_ARRAYS_H

#include "extension.h"

#include "dlpack_abi.h"

typedef struct array {
  /* A plan depends on these, and on the first `rank` of the shape and the strides. */
  struct array_kind {
    kiln_type type;
    int32_t rank, offset;
    dlpack_device device;
  } kind;
  int64_t shape[KILN_MAX_RANK], strides[KILN_MAX_RANK];
  void *data;
  bool read_only;
  PyObject *library;               /* a kiln._arrays.Library, which lasts */
  const dlpack_exchange *exchange; /* or NULL */
  PyObject *object;                /* the library's own array */
  PyObject *exported;              /* a reference that keeps the memory, or NULL */
} array;

/* `readers` maps a class to its kiln._arrays.Reader, or to None if it is no array's. */
void use_readers(PyObject *readers);

/* Returns 1 for an array, 0 for anything else, and -1 with an exception. The caller gives up
 * `exported` in each case. */
int read_array(const char *name, PyObject *object, array *read);

#endif
