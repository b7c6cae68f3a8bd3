#include "conv/cpu/general.c"
