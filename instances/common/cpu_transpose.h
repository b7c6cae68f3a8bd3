/* The path and the name by which packs may still include kiln/kernel/cpu_transpose.h. */
#include "common/cpu_memory.h"
#include "kiln/kernel/cpu_transpose.h"

#define KILN_LANES KILN_SHUFFLE_LANES
