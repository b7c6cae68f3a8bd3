/* The stream algorithm with nothing known beforehand. */
#include "batchnorm_infer/stream/kernel.c"
