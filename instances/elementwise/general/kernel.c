/* Types, ranks and strides are read at run time, but once for all of a thread's elements, and
 * accesses are wide wherever a tensor allows it. A transposed input is read along its own rows, and
 * changes threads in shared memory.
 *
 * The loops over tensors stay loops, which keeps the code short. Their values move down a queue,
 * since registers cannot be indexed. */
#include "elementwise/general/values.h"

/* From the threads that read a tile along A to those that compute it along B. A column of padding
 * spreads the rows over the banks. */
KILN_GLUE void transpose(int kernel, const general_args *args, const part *read, const part *mine,
                         values *held) {
  KILN_DYNAMIC_SHARED(staged);
  const int chunk = chunk_of(kernel), pitch = (1 << args->tile_log2[SIDE_B]) + 1;
  kiln_sync();
  KILN_FOR (e, elements_of(kernel)) {
    const int at =
        (read->along + e % chunk) * pitch + read->across + e / chunk * read->chunk_across;
    if (kernel == KERNEL_RUN)
      ((float *)staged)[at] = held->narrow[e];
    else
      ((int64_t *)staged)[at] = held->wide[e];
  }
  kiln_sync();
  KILN_FOR (e, elements_of(kernel)) {
    const int at =
        (mine->across + e / chunk * mine->chunk_across) * pitch + mine->along + e % chunk;
    if (kernel == KERNEL_RUN)
      held->narrow[e] = ((const float *)staged)[at];
    else
      held->wide[e] = ((const int64_t *)staged)[at];
  }
}

KILN_GLUE void read_input(int kernel, const general_args *args, int t, block_tile tile,
                          const part *mine, values *to) {
  const bool transposed = args->tensor[t].transposed;
  const part read = transposed ? part_of(kernel, args, tile, true) : *mine;
  const chunks loaded = load_chunks(kernel, args, t, &read);
  decode(kernel, args, t, &loaded, to);
  if (transposed)
    transpose(kernel, args, &read, mine, to);
}

KILN_GLUE void run_tile(int kernel, const general_args *args, block_tile tile) {
  const part mine = part_of(kernel, args, tile, false);
  values in[INPUTS] = {0}, out[OUTPUTS] = {0};
  KILN_NO_UNROLL
  for (int t = 0; t < INPUTS; t++) {
    KILN_FOR (i, INPUTS - 1)
      in[i] = in[i + 1];
    read_input(kernel, args, t, tile, &mine, &in[INPUTS - 1]);
  }
  apply(kernel, args, in, out);
  KILN_NO_UNROLL
  for (int t = INPUTS; t < TENSORS; t++) {
    chunks results = {0};
    encode(kernel, args, t, &out[0], &results);
    store_chunks(kernel, args, t, &mine, results);
    KILN_FOR (o, OUTPUTS - 1)
      out[o] = out[o + 1];
  }
}

KILN_GLUE void run_tiles(int kernel, const general_args *args) {
  kiln_await_launch();
  KILN_NO_UNROLL
  for (uint64_t id = (unsigned)kiln_block(); id < as_index(kernel, (uint64_t)args->tiles);
       id = as_index(kernel, id + (unsigned)kiln_blocks()))
    run_tile(kernel, args, tile_at(kernel, args, id));
}

KILN_KERNEL(run, general_args) {
  run_tiles(KERNEL_RUN, args);
}

KILN_KERNEL(run_wide, general_args) {
  run_tiles(KERNEL_RUN_WIDE, args);
}
