/* The layer that kernels index with. See docs/layouts.md. Host code may add kiln/layout/text.h. */
#ifndef KILN_LAYOUT_H
#define KILN_LAYOUT_H

#include "kiln/layout/block_copy.h"
#include "kiln/layout/slice.h"
#include "kiln/layout/window.h"

#endif
