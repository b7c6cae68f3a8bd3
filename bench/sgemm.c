/* An f32 GEMM in OpenBLAS and, in two ways, in oneDNN 2, for peers.py. */
#include <cblas.h>
#include <dnnl.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct shape {
  int64_t m, n, k, a_strides[2], b_strides[2], d_pitch;
} shape;

typedef struct peer {
  shape of;
  dnnl_stream_t stream;
  dnnl_primitive_t matmul;
  dnnl_exec_arg_t args[3];
} peer;

#define CHECK(call)                                                                                \
  ((call) == dnnl_success ? (void)0 : (fprintf(stderr, "oneDNN refused %s\n", #call), exit(1)))

/* OpenBLAS falls back to an old kernel on a CPU that it does not know, so reports show its choice.
 */
const char *sgemm_openblas_kernel(void) {
  return openblas_get_config();
}

/* The peer lives until the exit. */
peer *sgemm_create(const shape *of) {
  static const int roles[] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST};
  const dnnl_dims_t sizes[] = {{of->m, of->k}, {of->k, of->n}, {of->m, of->n}};
  const dnnl_dims_t strides[] = {
      {of->a_strides[0], of->a_strides[1]}, {of->b_strides[0], of->b_strides[1]}, {of->d_pitch, 1}};
  peer *made = calloc(1, sizeof *made);
  if (!made)
    abort();
  made->of = *of;
  dnnl_engine_t engine = NULL;
  dnnl_memory_desc_t tensors[3];
  CHECK(dnnl_engine_create(&engine, dnnl_cpu, 0));
  for (int i = 0; i < 3; i++) {
    made->args[i].arg = roles[i];
    CHECK(dnnl_memory_desc_init_by_strides(&tensors[i], 2, sizes[i], dnnl_f32, strides[i]));
    CHECK(dnnl_memory_create(&made->args[i].memory, &tensors[i], engine, DNNL_MEMORY_NONE));
  }
  dnnl_matmul_desc_t op;
  dnnl_primitive_desc_t chosen = NULL;
  CHECK(dnnl_matmul_desc_init(&op, &tensors[0], &tensors[1], NULL, &tensors[2]));
  CHECK(dnnl_primitive_desc_create(&chosen, &op, NULL, engine, NULL));
  CHECK(dnnl_primitive_create(&made->matmul, chosen));
  CHECK(dnnl_stream_create(&made->stream, engine, dnnl_stream_default_flags));
  return made;
}

static int is_transposed(const int64_t strides[2]) {
  return strides[1] != 1;
}

static int64_t pitch_of(const int64_t strides[2]) {
  return strides[is_transposed(strides)];
}

void sgemm_openblas(const peer *made, const float *a, const float *b, float *d) {
  const shape *of = &made->of;
  cblas_sgemm(CblasRowMajor, is_transposed(of->a_strides) ? CblasTrans : CblasNoTrans,
              is_transposed(of->b_strides) ? CblasTrans : CblasNoTrans, (int)of->m, (int)of->n,
              (int)of->k, 1, a, (int)pitch_of(of->a_strides), b, (int)pitch_of(of->b_strides), 0, d,
              (int)of->d_pitch);
}

void sgemm_onednn(const peer *made, const float *a, const float *b, float *d) {
  const shape *of = &made->of;
  CHECK(dnnl_sgemm(is_transposed(of->a_strides) ? 'T' : 'N',
                   is_transposed(of->b_strides) ? 'T' : 'N', of->m, of->n, of->k, 1, a,
                   pitch_of(of->a_strides), b, pitch_of(of->b_strides), 0, d, of->d_pitch));
}

void sgemm_onednn_matmul(const peer *made, float *a, float *b, float *d) {
  float *const tensors[] = {a, b, d};
  for (int i = 0; i < 3; i++)
    CHECK(dnnl_memory_set_data_handle(made->args[i].memory, tensors[i]));
  CHECK(dnnl_primitive_execute(made->matmul, made->stream, 3, made->args));
  CHECK(dnnl_stream_wait(made->stream));
}
