/* What the runtime knows of a problem beyond kiln/op.h. */
#ifndef KILN_RUNTIME_PROBLEM_H
#define KILN_RUNTIME_PROBLEM_H

#include "kiln/op.h"

#define KILN_MAX_LINE 8192
#define KILN_MAX_OPTIONS 16
#define KILN_MAX_NAME 56

struct kiln_option {
  const char *key, *value;
};

/* They are NaN for a scalar that may be anything. */
struct kiln_bounds {
  double least, most;
};

kiln_problem *kiln_problem_retain(kiln_problem *problem);
/* Whether any of its tensors has no elements. */
bool kiln_problem_is_empty(const kiln_problem *problem);
kiln_status kiln_check_scalar(const kiln_problem *problem, int scalar, double value);
/* Whether it would compute in integers, but for the value of a scalar. */
bool kiln_scalars_need_floats(const kiln_problem *problem);

#endif
