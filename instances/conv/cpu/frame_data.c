#define DIRECTION KILN_CONV_DATA
#include "conv/cpu/gather.h"
