#include "conv/depthwise/sweep.c"
