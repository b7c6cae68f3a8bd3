#include "batchnorm/cpu/kernel.c"
