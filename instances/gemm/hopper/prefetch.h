/* Brings part of a kernel's argument into the constant cache, so that an epilogue does not wait. */
#ifndef KILN_GEMM_HOPPER_PREFETCH_H
#define KILN_GEMM_HOPPER_PREFETCH_H

#include "kiln/kernel/ptx.h"

/* The test only keeps the reads alive. */
KILN_GLUE void prefetch_args(const void *first, int bytes) {
  uint32_t mixed = 0;
  KILN_FOR (line, bytes / 64)
    mixed ^= ((const kiln_any32 *)first)[16 * line];
  if (mixed == 0x9e3779b9)
    KILN_PTX("nanosleep.u32 1;" ::);
}

#endif
