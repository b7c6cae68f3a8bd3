/* The path by which packs may still include the math functions. */
#include "kiln/kernel/math.h"
