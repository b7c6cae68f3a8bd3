/* What the CPU's implicit-GEMM instances share, in all three directions. */
#ifndef KILN_CONV_CPU_FRAME_H
#define KILN_CONV_CPU_FRAME_H

#include "conv/cpu/args.h"
#include "gemm/cpu/frame.h"

/* For the `gemm` of a conv_args. */
extern const implicit_gemm KILN_FRAME(conv_as_gemm);

#endif
