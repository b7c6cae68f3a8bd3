#include "conv/depthwise/weight.c"
