/* The path by which packs may still include the conversions. */
#include "kiln/kernel/convert.h"
