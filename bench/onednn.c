/* oneDNN's f32 BatchNorm, for peers.py. It is written to oneDNN 2's C API. */
#include <dnnl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_TENSORS = 8 };

typedef struct peer {
  dnnl_stream_t stream;
  dnnl_primitive_t primitive;
  int count, all;
  dnnl_exec_arg_t args[MOST_TENSORS + 1];
} peer;

#define CHECK(call)                                                                                \
  ((call) == dnnl_success ? (void)0 : (fprintf(stderr, "oneDNN refused %s\n", #call), exit(1)))

/* Tensors come in the order of Kiln's inputs and then its outputs. The peer lives until the exit.
 */
peer *onednn_batchnorm(bool backward, int rank, const int64_t *shape, const int64_t *strides,
                       float eps) {
  static const int forward_tensors[MOST_TENSORS] = {
      DNNL_ARG_SRC, DNNL_ARG_SCALE, DNNL_ARG_SHIFT, DNNL_ARG_DST, DNNL_ARG_MEAN, DNNL_ARG_VARIANCE};
  static const int backward_tensors[MOST_TENSORS] = {
      DNNL_ARG_SRC,      DNNL_ARG_DIFF_DST, DNNL_ARG_SCALE,      DNNL_ARG_MEAN,
      DNNL_ARG_VARIANCE, DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_SCALE, DNNL_ARG_DIFF_SHIFT};
  const unsigned flags = dnnl_use_scale | dnnl_use_shift;
  dnnl_engine_t engine = NULL;
  dnnl_memory_desc_t data, channels;
  dnnl_batch_normalization_desc_t op;
  dnnl_primitive_desc_t forward = NULL, chosen = NULL;
  CHECK(dnnl_engine_create(&engine, dnnl_cpu, 0));
  CHECK(dnnl_memory_desc_init_by_strides(&data, rank, shape, dnnl_f32, strides));
  CHECK(dnnl_memory_desc_init_by_tag(&channels, 1, shape + 1, dnnl_f32, dnnl_a));
  CHECK(dnnl_batch_normalization_forward_desc_init(&op, dnnl_forward_training, &data, eps, flags));
  CHECK(dnnl_primitive_desc_create(&forward, &op, NULL, engine, NULL));
  if (backward) {
    CHECK(
        dnnl_batch_normalization_backward_desc_init(&op, dnnl_backward, &data, &data, eps, flags));
    CHECK(dnnl_primitive_desc_create(&chosen, &op, NULL, engine, forward));
  }
  peer *made = calloc(1, sizeof *made);
  if (!made)
    abort();
  CHECK(dnnl_stream_create(&made->stream, engine, dnnl_stream_default_flags));
  CHECK(dnnl_primitive_create(&made->primitive, backward ? chosen : forward));
  for (const int *role = backward ? backward_tensors : forward_tensors;
       made->count < (backward ? 8 : 6); role++) {
    const bool whole = *role == DNNL_ARG_SRC || *role == DNNL_ARG_DST ||
                       *role == DNNL_ARG_DIFF_SRC || *role == DNNL_ARG_DIFF_DST;
    made->args[made->count].arg = *role;
    CHECK(dnnl_memory_create(&made->args[made->count++].memory, whole ? &data : &channels, engine,
                             DNNL_MEMORY_NONE));
  }
  /* Backward, it wants a bias to go with dbias, though it never reads one. */
  if (backward)
    made->args[made->count] = (dnnl_exec_arg_t){DNNL_ARG_SHIFT, made->args[2].memory};
  made->all = made->count + backward;
  return made;
}

void onednn_run(const peer *made, void *const *tensors) {
  for (int i = 0; i < made->count; i++)
    CHECK(dnnl_memory_set_data_handle(made->args[i].memory, tensors[i]));
  CHECK(dnnl_primitive_execute(made->primitive, made->stream, made->all, made->args));
  CHECK(dnnl_stream_wait(made->stream));
}
