#include "conv/cpu/packed.c"
