/* The path and the name by which packs may still include kiln/kernel/cpu_memory.h. */
#include "kiln/kernel/convert.h"
#include "kiln/kernel/cpu_memory.h"

#define kiln_bytes kiln_simd
