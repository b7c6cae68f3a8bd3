/* Runs the kernels of this folder on a GPU, real or simulated. A failure ends the program. */
#ifndef KILN_TESTS_LAYOUT_LOADER_H
#define KILN_TESTS_LAYOUT_LOADER_H

#include "device.h"
#include "layout/kernels/args.h"

kiln_ready_launch load_kernel(kiln_device *gpu, const char *name, int blocks, int threads);

transpose_args transpose_of(const float *x, float *y, int rows, int columns);

#endif
