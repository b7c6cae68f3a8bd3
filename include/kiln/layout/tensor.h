/* Tensors: memory with a layout, and the tiles and partitions of them. */
#ifndef KILN_LAYOUT_TENSOR_H
#define KILN_LAYOUT_TENSOR_H

#include "kiln/layout/share.h"

/* How many times one tensor may be divided: say for a block, a wave and a thread. */
#define KILN_DIVISIONS 3

/* A tensor in registers is an array that only constants index. Copies unroll to keep it so. */
typedef enum kiln_space { KILN_GLOBAL, KILN_SHARED_MEMORY, KILN_REGISTERS } kiln_space;

/* Where an element is. One that is not valid lies past an edge or in padding, and has no memory. */
typedef struct kiln_place {
  kiln_index offset;
  bool valid;
} kiln_place;

typedef struct kiln_tensor {
  void *data;
  int element_bytes;
  kiln_space space;
  kiln_tuple shape;
  kiln_fault fault; /* the first of the calls that made it */
  /* The undivided tensor: a layout from `origin` on, or else a view. */
  kiln_index origin;
  kiln_layout layout;
  const void *view;
  kiln_place (*through_view)(const void *view, kiln_tuple coord);
  /* From `shape` outwards. */
  int divisions;
  unsigned guarded; /* a bit for each */
  kiln_share share[KILN_DIVISIONS];
} kiln_tensor;

static inline kiln_tensor kiln_tensor_of(const void *data, int element_bytes, kiln_space space,
                                         kiln_layout layout) {
  return (kiln_tensor){.data = (void *)data,
                       .element_bytes = element_bytes,
                       .space = space,
                       .shape = layout.shape,
                       .layout = layout};
}

/* For a typed pointer or an array. */
#define KILN_TENSOR(data, space, layout) kiln_tensor_of(data, (int)sizeof *(data), space, layout)

/* A tensor with no memory, in which each element's offset is its own index. Divide it to share one
 * partition among several tensors. */
static inline kiln_tensor kiln_identity(kiln_tuple shape) {
  return kiln_tensor_of(NULL, 0, KILN_GLOBAL, kiln_column_major(shape));
}

/* A tensor whose elements a function finds. Its `context` must outlive the tensor. */
static inline kiln_tensor
kiln_tensor_by(const void *data, int element_bytes, kiln_space space, kiln_tuple shape,
               kiln_place (*locate)(const void *context, kiln_tuple coord), const void *context) {
  kiln_tensor tensor = kiln_tensor_of(data, element_bytes, space, (kiln_layout){.shape = shape});
  tensor.view = context;
  tensor.through_view = locate;
  return tensor;
}

KILN_GLUE kiln_tensor kiln_divided(kiln_tensor tensor, kiln_share share, kiln_fault fault) {
  tensor.fault = kiln_demand(tensor.fault, !fault, fault);
  tensor.fault = kiln_demand(tensor.fault, tensor.divisions < KILN_DIVISIONS,
                             "a tensor is divided more than 3 times");
  KILN_FOR (d, KILN_DIVISIONS - 1)
    tensor.share[KILN_DIVISIONS - 1 - d] = tensor.share[KILN_DIVISIONS - 2 - d];
  tensor.share[0] = share;
  tensor.shape = share.shape;
  tensor.divisions++;
  tensor.guarded = tensor.guarded << 1 | 1;
  return tensor;
}

/* One block's share. See kiln_tile. */
KILN_GLUE kiln_tensor kiln_local_tile(kiln_tensor tensor, kiln_tuple tile, kiln_tuple block,
                                      kiln_tuple steps) {
  return kiln_divided(tensor, kiln_tile(tensor.shape, tile, block, steps),
                      kiln_tile_fault(tensor.shape, tile, block, steps));
}

/* One thread's share. See kiln_partition. */
KILN_GLUE kiln_tensor kiln_local_partition(kiln_tensor tensor, kiln_tuple threads,
                                           kiln_index thread, kiln_tuple steps) {
  return kiln_divided(tensor, kiln_partition(tensor.shape, threads, thread, steps),
                      kiln_partition_fault(tensor.shape, threads, thread, steps));
}

/* Drops the latest division's guard. It is a fault unless that division came out even. */
static inline kiln_tensor kiln_exact(kiln_tensor tensor) {
  kiln_tuple last = tensor.shape;
  KILN_EACH_LEAF (i, last.leaves)
    last.at[i] -= 1;
  tensor.fault = kiln_demand(tensor.fault,
                             tensor.divisions == 0 ||
                                 kiln_within(tensor.share[0], kiln_lift(tensor.share[0], last)),
                             "an exact division passes the edge of its shape");
  tensor.guarded &= ~1U;
  return tensor;
}

/* For a coordinate within the tensor's shape, with one value for each leaf. */
static inline kiln_place kiln_locate(const kiln_tensor *tensor, kiln_tuple coord) {
  bool valid = true;
  KILN_FOR (d, KILN_DIVISIONS) {
    coord = kiln_lift(tensor->share[d], coord);
    valid &= !(tensor->guarded >> d & 1) | kiln_within(tensor->share[d], coord);
  }
  const kiln_place place =
      tensor->through_view ? tensor->through_view(tensor->view, coord)
                           : (kiln_place){tensor->origin + kiln_dot(tensor->layout, coord), true};
  return (kiln_place){place.offset, valid & place.valid};
}

/* For a one-dimensional index. */
static inline kiln_place kiln_locate_index(const kiln_tensor *tensor, kiln_index index) {
  kiln_layout sizes = tensor->layout;
  sizes.shape = tensor->shape;
  sizes.has_magic = tensor->divisions == 0 ? sizes.has_magic : 0;
  return kiln_locate(tensor, kiln_coord(sizes, index));
}

/* Of a valid place. */
static inline void *kiln_address(const kiln_tensor *tensor, kiln_place place) {
  return (char *)tensor->data + (ptrdiff_t)place.offset * tensor->element_bytes;
}

/* A valid element, to read or to assign: KILN_AT(float, tensor, i, j). */
#define KILN_AT(type, tensor, ...)                                                                 \
  (((type *)(tensor).data)[kiln_locate(&(tensor), KILN_TUPLE(__VA_ARGS__)).offset])

#endif
