/* The multiblock algorithm with nothing known beforehand. */
#include "batchnorm_bwd/multiblock/kernel.c"
