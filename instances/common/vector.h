/* The path and the name by which packs may still include kiln/kernel/vector.h. */
#ifndef KILN_COMMON_VECTOR_H
#define KILN_COMMON_VECTOR_H

#include "kiln/kernel/vector.h"

#define kiln_encode_pair kiln_encode_f32x2

#endif
