#include "conv/gpu/general.c"
