/* What one direction's CPU instances share, compiled once for each instruction set. The including
 * file defines DIRECTION. */
#ifndef KILN_CONV_CPU_FRAME_H
#define KILN_CONV_CPU_FRAME_H

#include "conv/cpu/args.h"
#include "gemm/cpu/frame.h"

#define CONV_GATHER KILN_CPU_SYMBOL(kiln_gather, DIRECTION, KILN_LEVEL)
#define CONV_RESULT_PLACE KILN_CPU_SYMBOL(kiln_result_place, DIRECTION, KILN_LEVEL)

gatherer CONV_GATHER;
/* conv/places.h's place_in, for the result and the epilogue's inputs. */
kiln_place CONV_RESULT_PLACE(const conv_geometry *geometry, const gemm_batch *batch, int role,
                             int64_t row, int64_t column);

#endif
