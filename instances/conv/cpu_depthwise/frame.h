/* What the CPU's depthwise instances share. */
#ifndef KILN_CONV_CPU_DEPTHWISE_FRAME_H
#define KILN_CONV_CPU_DEPTHWISE_FRAME_H

#include "conv/cpu_depthwise/args.h"
#include "gemm/cpu/frame.h"

/* It also serves backward data, each phase of which is a forward pass over dy. */
void KILN_FRAME(depthwise_forward)(const depthwise_args *args, const kiln_team *team,
                                   epilogue_loop *epilogue);
void KILN_FRAME(depthwise_weight)(const depthwise_args *args, const kiln_team *team);

#endif
