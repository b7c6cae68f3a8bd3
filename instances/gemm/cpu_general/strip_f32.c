/* The general instances' micro-kernel for sums in f32. */
#include "gemm/cpu/args.h"

typedef float sum_t;
enum { MICRO_ROWS = GENERAL_ROWS, MICRO_VECTORS = GENERAL_VECTORS };

#include "gemm/cpu/micro.h"

void KILN_FRAME(gemm_strip_f32)(const strip *of) {
  multiply_strip(of);
}
