/* A row's target, for cross-entropy. */
#ifndef KILN_SOFTMAX_TARGET_H
#define KILN_SOFTMAX_TARGET_H

#include "rows/index.h"

typedef struct target {
  int64_t place;
  bool ignored, valid;
} target;

static inline target target_of(const rows_args *args, kiln_index number) {
  const rows_operand *from = &args->tensor[ROWS_TARGET];
  const int64_t place = kiln_widen_integer(
      from->type, kiln_load_element(from->type, from->data, row_offset(args, ROWS_TARGET, number)));
  return (target){place, place == args->option, place >= 0 && place < args->length};
}

#endif
