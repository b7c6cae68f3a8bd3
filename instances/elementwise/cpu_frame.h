/* On the CPU an instance is only an inner loop. A frame moves the data, and calls that loop on
 * contiguous runs; it depends on no function or type, so it is compiled once. */
#ifndef KILN_ELEMENTWISE_CPU_FRAME_H
#define KILN_ELEMENTWISE_CPU_FRAME_H

#include "elementwise/args.h"
#include "kiln/cpu.h"

/* How far a tile's side B may grow. */
enum { MOST_ROWS = 1024 };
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
  int piece; /* the longest run of a walk */
  /* One for each tensor, on the thread's stack: for a piece, or for a tile and a cache line. */
  char *buffers;
  size_t buffer_bytes;
} inner_loop;

void KILN_FRAME(elementwise_walk)(const linear_args *args, const inner_loop *loop,
                                  const kiln_team *team);
void KILN_FRAME(elementwise_tiles)(const sided_args *args, const inner_loop *loop,
                                   const kiln_team *team);
/* Between a run of any type and f64. */
void KILN_FRAME(elementwise_convert)(kiln_type type, char *run, double *wide, int64_t count,
                                     bool widen);

static inline char *buffer_of(const inner_loop *loop, int t) {
  return loop->buffers + t * loop->buffer_bytes;
}

#endif
