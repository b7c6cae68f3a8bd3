#define DIRECTION KILN_CONV_FORWARD
#include "conv/cpu/gather.h"
