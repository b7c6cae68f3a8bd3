/* The kernels that copy a convolution's tensors to channels last, and its result back.
 *
 * The caller's side goes element by element, with neighbouring threads on neighbouring pixels, so
 * it may have any strides and alignment. */
#ifndef KILN_CONV_REORDER_COPY_H
#define KILN_CONV_REORDER_COPY_H

#include "conv/reorder/args.h"
#include "kiln/device.h"

/* One thread's part of a pixel. */
typedef struct pixel {
  kiln_uindex own, copy; /* in the padding, `own` may wrap around */
  int first_vector;
  bool exists, padding;
} pixel;

static inline pixel pixel_at(const reorder *plan, kiln_index item, int vectors) {
  const kiln_index near = kiln_divmod(&item, plan->lanes);
  kiln_index chunk = kiln_div(near, NEAR_PIXELS);
  kiln_index rest = kiln_divmod(&chunk, plan->chunks) * NEAR_PIXELS + kiln_mod(near, NEAR_PIXELS);
  pixel found = {.first_vector = (int)(chunk * vectors * (kiln_index)plan->lanes.size + item),
                 .exists = rest < plan->pixels};
  KILN_FOR (axis, PIXEL_AXES) {
    kiln_index at = rest;
    if (axis < PIXEL_AXES - 1)
      rest = kiln_divmod(&at, plan->copy_shape[axis]);
    const kiln_index own_at = at - (axis == 0 ? plan->pad : 0);
    found.copy += (kiln_uindex)at * (kiln_uindex)plan->copy_strides[axis];
    found.own += (kiln_uindex)own_at * (kiln_uindex)plan->strides[axis];
    found.padding |= (kiln_uindex)own_at >= (kiln_uindex)plan->shape[axis];
  }
  return found;
}

/* A vector of a pixel: its first channel, and how many of its channels the caller's tensor has. */
typedef struct piece {
  int channel, count;
} piece;

/* All constants: an element's bytes, a vector's elements, and a thread's vectors. */
typedef struct thread_shape {
  int size, width, vectors;
} thread_shape;

static inline piece piece_at(const reorder *plan, const pixel *in, thread_shape by, int v) {
  const int channel = (in->first_vector + v * (int)plan->lanes.size) * by.width;
  return (piece){channel, in->padding ? 0 : (int)kiln_min(plan->channels - channel, by.width)};
}

static inline kiln_uindex own_offset(const reorder *plan, const pixel *in, int channel) {
  return in->own + (kiln_uindex)channel * (kiln_uindex)plan->channel_stride;
}

/* In place of padding it reads the tensor's first element, so that no load waits for a branch. */
KILN_GLUE void copy_pixel_in(const reorder *plan, const pixel *in, thread_shape by) {
  kiln_vector vectors[THREAD_VECTORS] = {{0}};
  KILN_FOR (v, by.vectors) {
    const piece part = piece_at(plan, in, by, v);
    KILN_FOR (i, by.width) {
      const uint64_t bits = kiln_load_bits(
          plan->own, by.size, i < part.count ? own_offset(plan, in, part.channel + i) : 0);
      vectors[v] = kiln_vector_put(vectors[v], by.size, i, i < part.count ? bits : 0);
    }
  }
  KILN_FOR (v, by.vectors) {
    /* A vector past the last repeats the first, which keeps the compiler from delaying its loads.
     */
    const int channel = piece_at(plan, in, by, v).channel;
    const bool exists = channel < plan->copy_channels;
    kiln_vector_store(plan->copy +
                          (size_t)(in->copy + (exists ? channel : in->first_vector * by.width)) *
                              by.size,
                      by.width * by.size, exists ? vectors[v] : vectors[0]);
  }
}

KILN_GLUE void copy_pixel_out(const reorder *plan, const pixel *in, thread_shape by) {
  kiln_vector vectors[THREAD_VECTORS] = {{0}};
  KILN_FOR (v, by.vectors) {
    const piece part = piece_at(plan, in, by, v);
    if (part.count > 0)
      vectors[v] = kiln_vector_load(plan->copy + (size_t)(in->copy + part.channel) * by.size,
                                    by.width * by.size);
  }
  KILN_FOR (v, by.vectors) {
    const piece part = piece_at(plan, in, by, v);
    KILN_FOR (i, by.width)
      if (i < part.count)
        kiln_store_bits(plan->own, by.size, own_offset(plan, in, part.channel + i),
                        kiln_vector_get(vectors[v], by.size, i));
  }
}

KILN_GLUE void copy_by(const reorder *plan, bool in, thread_shape by) {
  KILN_NO_UNROLL
  for (kiln_index item = (kiln_index)kiln_block() * KILN_THREADS + kiln_thread();
       item < plan->items; item += (kiln_index)kiln_blocks() * KILN_THREADS) {
    const pixel mine = pixel_at(plan, item, by.vectors);
    if (mine.exists && mine.first_vector * by.width < plan->copy_channels)
      in ? copy_pixel_in(plan, &mine, by) : copy_pixel_out(plan, &mine, by);
  }
}

KILN_GLUE void copy_pixels(const reorder *plan, bool in, int size) {
  if (plan->narrow)
    copy_by(plan, in, (thread_shape){size, 8 / size, 1});
  else
    copy_by(plan, in, (thread_shape){size, 16 / size, THREAD_VECTORS});
}

/* The body of the kernel `copy_in`. */
KILN_GLUE void reorder_inputs(const reorders *plans) {
  kiln_await_launch();
  kiln_admit_launch();
  copy_pixels(&plans->of[B], true, sizeof(type_t));
  copy_pixels(&plans->of[A], true, sizeof(type_t));
}

/* The body of the kernel `copy_out`. */
KILN_GLUE void reorder_result(const reorders *plans) {
  kiln_await_launch();
  copy_pixels(&plans->of[D], false, sizeof(d_t));
}

#endif
