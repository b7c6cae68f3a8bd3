/* The kernels that use the library's matrix half. Each multiplies in two shapes and two types. */
#ifndef KILN_TESTS_LIBRARY_MATRIX_ARGS_H
#define KILN_TESTS_LIBRARY_MATRIX_ARGS_H

#define MATRIX_THREADS 128

/* Row-major matrices. */
typedef struct matrix_args {
  const void *a, *b, *c;
  void *first, *second;
} matrix_args;

/* `mma`: first = a x b^T of bf16, WIDE x NARROW, and second = c x c^T of i8, NARROW x NARROW. */
enum { WIDE = 64, NARROW = 16, MMA_DEPTH = 160, BYTES_DEPTH = 64 };

/* `wgmma`, as in attention: first = a x b^T of bf16, ROWS x KEYS, and second = first x c of f16,
 * ROWS x VALUES. */
enum { ROWS = 64, HEAD = 32, KEYS = 48, VALUES = 128 };

#endif
