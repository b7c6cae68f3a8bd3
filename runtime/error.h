#include "kiln/error.h"
