/* Sums of products whose operands have scales, or are fp8. docs/verification.md gives the bounds.
 */
#ifndef KILN_GEMM_CHECK_SCALED_H
#define KILN_GEMM_CHECK_SCALED_H

#include "gemm/check/products.h"

typedef struct scaled_operands {
  bool any;           /* or else a plain tally does */
  int scale[2], zero; /* inputs' places, or -1 */
  int64_t blocks[2][KILN_MAX_RANK];
  int weights;    /* the operand that may be rounded to the other one's type, or -1 */
  kiln_type wide; /* that type */
  double wide_digits, wide_least,
      wide_most; /* 2 to the power of its digits; and its normal range */
  double bias;   /* that integer weights may carry through a sum */
  double least_normal[2];
  int64_t short_terms; /* that Hopper's fp8 matrix cores may add in their own precision, or 0 */
} scaled_operands;

scaled_operands scaled_operands_of(const kiln_case *on);

/* Terms that fp8 matrix cores may add in one accumulator. */
typedef struct short_sum {
  double sum, least, most, largest_term;
  int64_t terms;
} short_sum;

typedef struct scaled_tally {
  const kiln_case *on;
  const scaled_operands *of;
  int rank;
  const int64_t *coord; /* in the product, but with the row that it reads of a */
  tally sum;
  double scale[2], zero;
  bool exact_block; /* the weights' scale fits their wide type, and their zero is a code */
  int64_t next_block[2];
  double unshifted; /* the terms' magnitude, if a zero cancelled nothing */
  double rounded, rounded_squares, underflow; /* of the terms whose weights are inexact */
  double biased;                              /* the magnitude of the terms that the bias adds */
  short_sum run;
  double truncated;
} scaled_tally;

scaled_tally start_scaled(const kiln_case *on, const scaled_operands *of, tally empty, int rank,
                          const int64_t *coord);
/* Terms come in the order of K. */
void add_scaled_product(scaled_tally *to, int64_t k, const double stored[2]);
kiln_bounded estimate_scaled(scaled_tally *of, kiln_type sum_type);

#endif
