/* The thread's number, for the kernels whose main loops fill the registers. */
#ifndef KILN_GEMM_GPU_FRESH_THREAD_H
#define KILN_GEMM_GPU_FRESH_THREAD_H

#include "kiln/device.h"
#include "kiln/kernel/vector.h"

/* The compiler cannot work ahead on it, outside the loop over the work tiles. What it kept there
 * would take registers from the main loop. */
static inline int fresh_thread(void) {
  return (int)(kiln_opaque((uint32_t)kiln_thread()) % KILN_THREADS);
}

#endif
