/* The manual's example: a softmax of rows of 8 * KILN_THREADS elements, from f32 to bf16. */
#define KILN_INSTANCE softmax
#define KILN_THREADS LIBRARY_THREADS
#define KILN_INDEX_BITS 32
#include "args.h"
#include "kiln/kernel/math.h"
#include "kiln/kernel/reduce.h"
#include "kiln/kernel/vector.h"

KILN_KERNEL(run, library_args) {
  for (int row = kiln_block(); row < args->rows; row += kiln_blocks()) {
    const int first = (row * KILN_THREADS + kiln_thread()) * 8;
    float x[8], largest = -__builtin_inff(), sum = 0;
    kiln_load_values(KILN_F32, (const float *)args->in + first, x, 8);
    KILN_FOR (i, 8)
      largest = KILN_MAXIMUM(largest, x[i]);
    largest = KILN_BLOCK_ALLREDUCE(KILN_MAXIMUM, largest, KILN_THREADS);
    KILN_FOR (i, 8)
      sum += x[i] = kiln_exp_f32(x[i] - largest);
    sum = KILN_BLOCK_ALLREDUCE(KILN_SUM, sum, KILN_THREADS);
    KILN_FOR (i, 8)
      x[i] /= sum;
    kiln_store_values(KILN_BF16, (uint16_t *)args->out + first, x, 8);
  }
}
