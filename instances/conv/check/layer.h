/* A convolution's tensors and settings, drawn at random, from which all three ops follow. */
#ifndef KILN_CONV_CHECK_LAYER_H
#define KILN_CONV_CHECK_LAYER_H

#include "kiln/check.h"

enum { X, W, Y };

typedef struct layer {
  kiln_string tensor[3], settings;
} layer;

typedef enum layer_order { CHANNELS_FIRST, CHANNELS_LAST, ANY_ORDER } layer_order;

/* What a layer of some kind has, beside what is drawn for its spatial axes. */
typedef struct outline {
  const char *type;
  int rank;
  layer_order order;
  bool aligned;
  int64_t images, groups, channels, filters;
  int64_t most_filter, strides[2], most_dilation, spare[2]; /* x has `spare` more than one window */
} outline;

layer layer_of(kiln_random *with, const outline *of);
/* Small, with everything else that a convolution has drawn at random. One in four is pointwise. */
layer small_layer(kiln_random *with, const char *type, int most_rank, bool by_vectors);
/* The op that gives tensor `sought`, or its gradient. */
kiln_string layer_line(const layer *of, int sought);

#endif
