/* What a formula is written with.
 *
 * A formula is a header that says what one op computes, for the GPU's kernels and the CPU's alike.
 * It defines FORMULA as some of the flags below, FORMULA_REDUCTIONS with a bit for each that it
 * uses, and these:
 *
 *   settings, settings_of(args, how, type of the second input)
 *                                           what is the same for every row
 *   row                                     a row's coefficients: at most five of type `real`
 *   begin_row(args, settings, number)       those known before the reduction
 *   value_of(settings, element)             what stands for x from then on
 *   terms_of(settings, row, element)        what an element gives to the reduction
 *   finish_row(args, settings, number, row, partial, stores)
 *                                           the rest of them; with `stores`, the row's outputs too
 *   weight_of(row)                          what its sums count by, in those of its group
 *   result_of(settings, row, element)       an element's output
 *   gradients_of(row, element)              its terms of dscale and dbias
 *
 * rows/formula.h supplies those that a formula's flags leave out. */
#ifndef KILN_ROWS_ELEMENT_H
#define KILN_ROWS_ELEMENT_H

#include "rows/index.h"
#include "rows/partial.h"

#define ROWS_BEGINS 0x1        /* it has begin_row */
#define ROWS_PREPARES 0x2      /* value_of */
#define ROWS_REDUCES 0x4       /* terms_of and finish_row */
#define ROWS_WRITES 0x8        /* result_of */
#define ROWS_SUMS_COLUMNS 0x10 /* gradients_of */
#define ROWS_FUSES_BEFORE 0x20 /* the function gives x */
#define ROWS_FUSES_AFTER 0x40  /* the function takes the result */
#define ROWS_ADDS_RESIDUAL                                                                         \
  0x80                            /* x plus the second input, rounded, is the sum and stands for x \
                                   */
#define ROWS_GROUPS 0x100         /* rows are a group norm's channels */
#define ROWS_WEIGHS 0x2000        /* weight_of */
#define ROWS_FOLDS_BY_ROW 0x4000  /* terms_of reads what begin_row gave */
#define ROWS_EXPONENTIATES 0x8000 /* in result_of */
/* It may have an input in this role. */
#define ROWS_READS_SECOND 0x200
#define ROWS_READS_DSUM 0x400
#define ROWS_READS_SCALE 0x800
#define ROWS_READS_BIAS 0x1000

/* The inputs at one coordinate. An absent scale is 1, and any other absent input 0. */
typedef struct element {
  real x, second, dsum, scale, bias;
  whole place;
} element;

#endif
