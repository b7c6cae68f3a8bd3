/* Between BatchNorm's CPU frame, which knows no type or function, and an instance's inner loops. */
#ifndef KILN_BATCHNORM_CPU_FRAME_H
#define KILN_BATCHNORM_CPU_FRAME_H

#include "batchnorm/args.h"
#include "kiln/cpu.h"

enum { MOST_CHANNELS = 1024 };

/* A few values of each channel of a tile. Along M it is some rows, each with consecutive channels.
 * Along K it is a run of each channel. */
typedef struct piece {
  char *first[KILN_BN_SCALE];
  int64_t pitch[KILN_BN_SCALE]; /* elements from one row, or one run, to the next */
  int64_t channels, length;
} piece;

/* Arrays by channel. Those of no stated type are of the instance's acc_t. */
typedef struct coefficients {
  const void *mean, *slope, *gain, *bias;
} coefficients;

typedef struct totals {
  const void *centre;
  double *first, *second;
} totals;

typedef struct inner_loops {
  /* With d = x - centre, they add the sums of d and d * d, or of dy and dy * d. */
  void (*sum_squares)(const batchnorm_args *args, const piece *of, totals into);
  void (*sum_gradients)(const batchnorm_args *args, const piece *of, totals into);
  void (*write)(const batchnorm_args *args, const piece *of, coefficients by);
  int piece;
  bool along_m, backward;
  bool in_f32; /* its acc_t */
  bool staged; /* it takes only f64, so the frame converts each run */
} inner_loops;

void KILN_FRAME(batchnorm_run)(const batchnorm_args *args, const inner_loops *loops,
                               const kiln_team *team);

#endif
