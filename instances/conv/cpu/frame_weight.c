#define DIRECTION KILN_CONV_WEIGHT
#include "conv/cpu/gather.h"
