/* The layer that kernels index with. See docs/layouts.md. */
#ifndef KILN_LAYOUT_H
#define KILN_LAYOUT_H

#include "kiln/layout/share.h"
#include "kiln/layout/strided.h"

#endif
