/* What each op should compute: plain float64, one output element at a time. */
#ifndef KILN_TOOLS_REFERENCE_H
#define KILN_TOOLS_REFERENCE_H

#include "check/trial.h"

typedef struct reference {
  const char *op; /* how the names of its ops start */
  /* Whatever `expect` needs, worked out once. It is released with free(). */
  void *(*prepare)(const trial *on);
  /* The results that are right for one element, before they are rounded to the output's type. */
  kiln_range (*expect)(const trial *on, const void *prepared, int output, const int64_t *coord);
  /* Turns random inputs into ones that suit the op, such as a variance that is x's. May be NULL. */
  void (*complete)(trial *on, const trial_data *data);
  bool reduces; /* right results differ throughout, with the order of their sums */
  /* The products that one call of `expect` sums, which bounds how many are affordable. May be NULL.
   */
  int64_t (*terms)(const trial *on);
} reference;

extern const reference batchnorm_reference, conv_reference, elementwise_reference, gemm_reference;

/* NULL for an op that has none. */
const reference *reference_of(const char *op);

/* An input's value as the run found it. */
double input_value(const trial *on, int input, int64_t offset);
kiln_range exactly(double value);
/* The integers of an option such as "perm". Returns how many, or 0 without the option. */
int option_integers(const trial *on, const char *key, int64_t values[KILN_MAX_RANK]);

#endif
