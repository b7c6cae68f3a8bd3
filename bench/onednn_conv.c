/* oneDNN 2's f32 forward convolution, for peers.py. It lays out the filters as it likes best, once.
 */
#include <dnnl.h>
#include <stdio.h>
#include <stdlib.h>

enum { X, W, Y, TENSORS };

typedef struct layer {
  int64_t rank;
  dnnl_dims_t shape[TENSORS], strides[TENSORS];
  dnnl_dims_t stride, gaps, pad_lo, pad_hi; /* gaps are the dilation less 1 */
} layer;

typedef struct peer {
  dnnl_stream_t stream;
  dnnl_primitive_t primitive;
  dnnl_exec_arg_t args[TENSORS];
} peer;

#define CHECK(call)                                                                                \
  ((call) == dnnl_success ? (void)0 : (fprintf(stderr, "oneDNN refused %s\n", #call), exit(1)))

static void reorder(const peer *made, dnnl_engine_t engine, const dnnl_memory_desc_t *given,
                    void *w, const dnnl_memory_desc_t *wanted) {
  dnnl_exec_arg_t args[] = {{DNNL_ARG_FROM, NULL}, {DNNL_ARG_TO, made->args[W].memory}};
  dnnl_primitive_desc_t chosen = NULL;
  dnnl_primitive_t primitive = NULL;
  CHECK(dnnl_memory_create(&args[0].memory, given, engine, w));
  CHECK(dnnl_reorder_primitive_desc_create(&chosen, given, engine, wanted, engine, NULL));
  CHECK(dnnl_primitive_create(&primitive, chosen));
  CHECK(dnnl_primitive_execute(primitive, made->stream, 2, args));
  CHECK(dnnl_stream_wait(made->stream));
}

/* For one set of tensors. */
peer *onednn_conv(const layer *of, void *x, void *w, void *y) {
  dnnl_engine_t engine = NULL;
  dnnl_memory_desc_t given[TENSORS], any;
  CHECK(dnnl_engine_create(&engine, dnnl_cpu, 0));
  /* With groups, the filters have an axis more. */
  const int w_rank = (int)of->rank + (of->shape[W][of->rank] > 0);
  for (int t = X; t <= Y; t++)
    CHECK(dnnl_memory_desc_init_by_strides(&given[t], t == W ? w_rank : (int)of->rank, of->shape[t],
                                           dnnl_f32, of->strides[t]));
  CHECK(dnnl_memory_desc_init_by_tag(&any, w_rank, of->shape[W], dnnl_f32, dnnl_format_tag_any));
  dnnl_convolution_desc_t op;
  dnnl_primitive_desc_t chosen = NULL;
  CHECK(dnnl_dilated_convolution_forward_desc_init(
      &op, dnnl_forward_inference, dnnl_convolution_direct, &given[X], &any, NULL, &given[Y],
      of->stride, of->gaps, of->pad_lo, of->pad_hi));
  CHECK(dnnl_primitive_desc_create(&chosen, &op, NULL, engine, NULL));
  const dnnl_memory_desc_t *filters =
      dnnl_primitive_desc_query_md(chosen, dnnl_query_weights_md, 0);
  peer *made = malloc(sizeof *made);
  if (!made)
    abort();
  *made = (peer){.args = {{DNNL_ARG_SRC, NULL}, {DNNL_ARG_WEIGHTS, NULL}, {DNNL_ARG_DST, NULL}}};
  CHECK(dnnl_stream_create(&made->stream, engine, dnnl_stream_default_flags));
  CHECK(dnnl_primitive_create(&made->primitive, chosen));
  CHECK(dnnl_memory_create(&made->args[X].memory, &given[X], engine, x));
  CHECK(dnnl_memory_create(&made->args[Y].memory, &given[Y], engine, y));
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): oneDNN's own constant */
  CHECK(dnnl_memory_create(&made->args[W].memory, filters, engine, DNNL_MEMORY_ALLOCATE));
  reorder(made, engine, &given[W], w, filters);
  return made;
}

void onednn_conv_run(const peer *made) {
  CHECK(dnnl_primitive_execute(made->primitive, made->stream, TENSORS, made->args));
  CHECK(dnnl_stream_wait(made->stream));
}

void onednn_conv_destroy(peer *gone) {
  for (int t = X; t <= Y; t++)
    CHECK(dnnl_memory_destroy(gone->args[t].memory));
  CHECK(dnnl_primitive_destroy(gone->primitive));
  CHECK(dnnl_stream_destroy(gone->stream));
  free(gone);
}
