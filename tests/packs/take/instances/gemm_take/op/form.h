#ifndef TAKE_FORM_H
#define TAKE_FORM_H

#include <stdint.h>

/* With the pointers, it is the kernel's argument too. */
typedef struct take_form {
  int64_t size, count;
  const float *x;
  const int64_t *indices;
  float *y;
} take_form;

#endif
