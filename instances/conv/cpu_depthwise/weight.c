#include "conv/cpu_depthwise/frame.h"

KILN_CPU_KERNEL(run, depthwise_args) {
  KILN_FRAME(depthwise_weight)(args, team);
}
