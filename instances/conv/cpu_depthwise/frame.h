/* What the CPU's depthwise instances share. */
#ifndef KILN_CONV_CPU_DEPTHWISE_FRAME_H
#define KILN_CONV_CPU_DEPTHWISE_FRAME_H

#include "conv/cpu_depthwise/args.h"
#include "gemm/cpu/frame.h"

/* Forward and backward data. */
void KILN_FRAME(depthwise_sweep)(const depthwise_args *args, const kiln_team *team,
                                 finisher *finish);
void KILN_FRAME(depthwise_weight)(const depthwise_args *args, const kiln_team *team);

#endif
