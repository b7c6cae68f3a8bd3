/* What the references of ops that sum products share. docs/verification.md gives the bound. */
#ifndef KILN_TOOLS_PRODUCTS_H
#define KILN_TOOLS_PRODUCTS_H

#include "check/estimate.h"

typedef struct tally {
  double sum, magnitude;
  double least, most; /* of the partial sums */
  int64_t terms;
  bool fractions; /* some factor is no integer */
  bool any_data;  /* the factors need not be random */
  /* The target's matrix cores may take a smaller factor for 0, and may round sums of integers. */
  double least_factor;
  bool inexact;
  double flushed; /* the size of the terms that have such a factor */
} tally;

/* An empty one, for factors of that type on that target. */
tally tally_on(const char *target, kiln_type factors, bool any_data);
tally tally_for(const trial *on);

static inline void add_product(tally *to, double a, double b) {
  const double term = a * b;
  if (fabs(a) < to->least_factor || fabs(b) < to->least_factor)
    to->flushed += fabs(term);
  to->sum += term;
  to->magnitude += fabs(term);
  to->least = to->sum < to->least ? to->sum : to->least;
  to->most = to->sum > to->most ? to->sum : to->most;
  to->terms++;
}

estimate estimate_sum(const tally *of, kiln_type sum_type);
/* After a step that rounds in the compute type, unless that holds its result exactly. */
estimate after_step(estimate of, kiln_type compute);
kiln_range allowed(estimate of);

/* An input's value at a coordinate of the output, which it broadcasts to. */
double broadcast_value(const trial *on, int input, int rank, const int64_t *coord);
/* The epilogue's further inputs are the problem's from `first` up to `end`. */
kiln_range after_epilogue(const trial *on, estimate value, int first, int end,
                          const int64_t *coord);

/* In a very long sum of random fractions, the bound would hide a lost term. There this makes the
 * first two inputs -1, 0 and 1. */
void make_long_sums_exact(trial *on, const trial_data *data, int64_t terms);

#endif
