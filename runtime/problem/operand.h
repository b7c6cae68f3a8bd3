#include "kiln/op.h"
