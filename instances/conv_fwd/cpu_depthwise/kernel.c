#include "conv/depthwise/cpu_sweep.c"
