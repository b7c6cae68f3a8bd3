/* On the CPU an instance is only an inner loop. A frame moves the data, and calls that loop on
 * contiguous runs; it depends on no function or type, so it is compiled once. */
#ifndef KILN_ELEMENTWISE_CPU_FRAME_H
#define KILN_ELEMENTWISE_CPU_FRAME_H

#include "elementwise/args.h"
#include "kiln/cpu.h"

/* About what a core moves while it waits for memory. */
enum { PREFETCH_BYTES = 2048 };

/* For each tensor, `rows` runs of `count` contiguous elements. */
typedef struct runs {
  int64_t rows, count;
  char *first[KILN_ELEMENTWISE_TENSORS];
  int64_t pitch[KILN_ELEMENTWISE_TENSORS]; /* in bytes */
  int64_t ahead[KILN_ELEMENTWISE_TENSORS]; /* how many bytes on to prefetch */
} runs;

typedef struct inner_loop {
  void (*apply)(const void *args, const runs *todo);
  int inputs, tensors;
  bool bypass_cache;
} inner_loop;

/* One buffer for each tensor, `bytes` apart, that holds a piece. */
typedef struct walk_buffers {
  char *first;
  size_t bytes;
  int piece; /* the longest run that the inner loop is given */
} walk_buffers;

void KILN_FRAME(elementwise_walk)(const linear_args *args, const inner_loop *loop,
                                  walk_buffers buffers, const kiln_team *team);

#endif
