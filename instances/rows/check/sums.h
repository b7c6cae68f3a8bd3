/* What the references of the ops on rows share: walks over a row, and its sums in float64 with how
 * far a kernel's may be from them. None of it uses the normal form. */
#ifndef KILN_ROWS_CHECK_SUMS_H
#define KILN_ROWS_CHECK_SUMS_H

#include "kiln/check/estimate.h"

/* A problem's elements, in sets: its rows, or its columns. */
typedef struct element_sets {
  int rank;
  int64_t shape[KILN_MAX_RANK];
  unsigned fixed;  /* the axes that count the sets, row-major */
  int64_t members; /* along axis 1, so many coordinates are in one set */
  int64_t count, length;
} element_sets;

/* `groups` is 0, or the sets along axis 1. */
element_sets sets_of(int rank, const int64_t *shape, unsigned fixed, int64_t groups);
/* The axes that the option `reduce` leaves. */
unsigned kept_axes(const kiln_case *on, int rank);
int64_t set_at(const element_sets *sets, const int64_t *coord);
/* The row-major number of one of a tensor's own coordinates. */
int64_t number_in(const kiln_operand *tensor, const int64_t *coord);

/* One set's elements, in row-major order. */
typedef struct set_walk {
  int rank;
  int64_t coord[KILN_MAX_RANK], begin[KILN_MAX_RANK], end[KILN_MAX_RANK], place;
} set_walk;

set_walk set_walk_of(const element_sets *sets, int64_t set);
void set_walk_on(set_walk *walk);

#define EACH_IN_SET(walk, sets, set)                                                               \
  for (set_walk walk = set_walk_of(sets, set); (walk).place < (sets)->length; set_walk_on(&(walk)))

/* Of an input with one value for each set. */
double set_value(const kiln_case *on, int input, int64_t set);
/* Whether an input is the verifier's to change: it exists, no file gave it, and it has memory of
 * its own for each element. */
bool is_drawn(const kiln_case *on, int input);
/* Writes an input with one value for each set, if that is drawn. */
void save_value(const kiln_case *on, int input, int64_t set, double value);
/* Gives each set of a drawn input a mean and a spread of its own. */
void vary_sets(const kiln_case *on, int input, const element_sets *sets);

typedef struct bounded_sum {
  long double value;
  double size, error, count;
  bool inexact; /* some term is no exact integer */
} bounded_sum;

void add_term(bounded_sum *to, kiln_bounded term);
kiln_bounded sum_of(const bounded_sum *of, kiln_type compute);
/* A sum of infinities is exact. */
kiln_range range_of_sum(const bounded_sum *of, kiln_bounded value);

/* An element's value. */
typedef kiln_bounded element_value(const void *context, const int64_t *coord);

typedef struct set_moments {
  kiln_bounded mean, m2;
} set_moments;

set_moments moments_of(const element_sets *sets, int64_t set, element_value *value,
                       const void *context, kiln_type compute);

/* The sum of exp(value - largest) is from `low` to `high`. */
typedef struct set_exponentials {
  double largest, low, high;
  bool nan;    /* a value is NaN */
  bool unsure; /* the largest may have overflowed */
} set_exponentials;

set_exponentials exponentials_of(const element_sets *sets, int64_t set, element_value *value,
                                 const void *context, kiln_type compute);
/* value - largest, with the error that its exponential may have, as a logarithm. */
kiln_bounded exponent_of(kiln_bounded value, double largest, kiln_type compute);
kiln_bounded log_sum_of(const set_exponentials *of, kiln_type compute);
kiln_range logsumexp_of(const set_exponentials *of, kiln_type compute);
/* exp(exponent), where a result under the least normal number may be 0. */
kiln_bounded exponential_of(kiln_bounded exponent, kiln_type compute);

#endif
