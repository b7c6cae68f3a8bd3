/* A tensor's copy in the workspace: channels last, aligned, and padded with zeros. Inputs are
 * copied before the kernel runs, and the result is copied back after it. */
#ifndef KILN_CONV_REORDER_ARGS_H
#define KILN_CONV_REORDER_ARGS_H

#include "gemm/args.h"
#include "kiln/ops/conv.h"

/* A pixel is the channels at one coordinate of these axes. In a filter, the images are filters. */
enum { IMAGES = KILN_CONV_RANK, GROUPS, PIXEL_AXES };

/* A thread takes so many vectors of one pixel, and a block works on about so many pixels. */
enum { THREAD_VECTORS = 2, NEAR_PIXELS = 64 };

typedef struct reorder {
  char *own, *copy;
  int64_t copy_at; /* bytes into the workspace */
  int32_t strides[PIXEL_AXES], copy_strides[PIXEL_AXES], channel_stride;
  kiln_extent copy_shape[PIXEL_AXES - 1];
  int32_t shape[PIXEL_AXES], pad; /* the copy has `pad` more pixels before the first along W */
  int32_t channels, copy_channels;
  bool narrow; /* a thread takes one vector, of 8 bytes instead of 16 */
  /* Threads go along a pixel's vectors, then along the pixels, and then along chunks of vectors. */
  kiln_extent lanes, chunks;
  int32_t pixels, items; /* no items where the tensor is used in place */
} reorder;

typedef struct reorders {
  reorder of[D + 1];
  int64_t bytes;
} reorders;

#endif
