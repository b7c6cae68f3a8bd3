#include "conv/hopper/kernels.c"
