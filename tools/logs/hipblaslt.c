/* hipblaslt-bench. */
#include <string.h>

#include "logs/blas.h"
#include "logs/vendors.h"

static const flag flags[] = {
    {"precision", 'r', FLAG_READ, "f16_r"},
    {"transA", 0, FLAG_READ, "N"},
    {"transB", 0, FLAG_READ, "N"},
    {"lda", 0, FLAG_READ, "0"},
    {"ldb", 0, FLAG_READ, "0"},
    {"ldc", 0, FLAG_READ, "0"},
    {"ldd", 0, FLAG_READ, "0"},
    {"c_equal_d", 0, FLAG_READ, NULL},
    {"activation_type", 0, FLAG_READ, "none"},
    {"bias_vector", 0, FLAG_READ, NULL},
    {"bias_type", 0, FLAG_READ, "default"},
    {"bias_source", 0, FLAG_READ, "d"},
    {"bias_stride", 0, FLAG_READ, "0"},
    {"batch_mode", 0, FLAG_READ, "0"},
    {"scaleA", 0, FLAG_READ, "0"},
    {"scaleB", 0, FLAG_READ, "0"},
    {"scaleC", 0, FLAG_READ, "0"},
    {"scaleD", 0, FLAG_READ, "0"},
    /* These describe only what one of the fixed options would turn on, or alpha's storage. */
    {"lde", 0, FLAG_READ, NULL},
    {"stride_e", 0, FLAG_READ, NULL},
    {"aux_type", 0, FLAG_READ, NULL},
    {"activation_arg1", 0, FLAG_READ, NULL},
    {"activation_arg2", 0, FLAG_READ, NULL},
    {"scale_type", 0, FLAG_READ, NULL},
    {"function", 'f', FLAG_FIXED, "matmul"},
    {"scaleAlpha_vector", 0, FLAG_FIXED, "0"},
    {"amaxScaleA", 0, FLAG_FIXED, "0"},
    {"amaxScaleB", 0, FLAG_FIXED, "0"},
    {"amaxD", 0, FLAG_FIXED, "0"},
    {"swizzleA", 0, FLAG_FIXED, "0"},
    {"swizzleB", 0, FLAG_FIXED, "0"},
    {"use_e", 0, FLAG_FIXED, "0"},
    {"gradient", 0, FLAG_FIXED, "0"},
    {"grouped_gemm", 0, FLAG_FIXED, "0"},
    {"compute_input_typeA", 0, FLAG_FIXED, "INVALID"},
    {"compute_input_typeB", 0, FLAG_FIXED, "INVALID"},
    {"api_method", 0, FLAG_HARNESS, NULL},
    {"algo_method", 0, FLAG_HARNESS, NULL},
    {"requested_solution", 0, FLAG_HARNESS, NULL},
    {"splitk", 0, FLAG_HARNESS, NULL},
    {"wgm", 0, FLAG_HARNESS, NULL},
    {"rotating", 0, FLAG_HARNESS, NULL},
    {"flush", 0, FLAG_HARNESS, NULL},
    {"use_gpu_timer", 0, FLAG_HARNESS, NULL},
    {"use_user_args", 0, FLAG_HARNESS, NULL},
    {"print_kernel_info", 0, FLAG_HARNESS, NULL},
    {"skip_slow_solution_ratio", 0, FLAG_HARNESS, NULL},
    {0}};

/* The bias has an element for each row of D. hipBLASLt's GELU is the one made of tanh. */
static void write_epilogue(bench_command *line, const blas_gemm *of) {
  static const char *const functions[][4] = {{"copy", "relu", "gelu_tanh", "silu"},
                                             {"bias", "bias_relu", "bias_gelu_tanh", "bias_silu"}};
  const int activation = flag_choice(line, "activation_type", "none|relu|gelu|swish");
  const bool biased = flag_on(line, "bias_vector");
  if (biased || activation > 0)
    fprintf(line->problems, " epilogue=%s", functions[biased][activation]);
  if (!biased)
    return;
  flag_choice(line, "bias_source", "d");
  const bool own_type = strcmp(flag_text(line, "bias_type"), "default") != 0;
  const char *usual_type = strncmp(of->d.type, "f8", 2) == 0 ? "f16" : of->d.type;
  fprintf(line->problems,
          " epilogue.bias=%s:", own_type ? blas_type(line, "bias_type") : usual_type);
  const int64_t stride = flag_whole(line, "bias_stride", 0, INT64_MAX / 2);
  if (of->batch > 1 && stride > 0)
    fprintf(line->problems, "%" PRId64 "x%" PRId64 "x1:%" PRId64 ",1,1", of->batch, of->d.rows,
            stride);
  else
    fprintf(line->problems, "%" PRId64 "x1", of->d.rows);
}

/* Releases have written it as a switch, as a letter and as a number. Blocks are MX's: an e8m0 for
 * each 32 terms. */
static void write_scale(bench_command *line, const char *name, char side, const blas_gemm *of) {
  enum { NONE, SCALAR, VECTOR, BLOCKS };
  static const int kinds[] = {NONE, SCALAR, SCALAR, SCALAR, VECTOR, VECTOR, BLOCKS};
  const int kind =
      *flag_text(line, name) ? kinds[flag_choice(line, name, "0|1|s|true|2|v|3")] : SCALAR;
  const bool is_a = side == 'a';
  const int64_t outer = is_a ? of->a.rows : of->b.columns,
                deep = kind == BLOCKS ? (of->a.columns + 31) / 32 : 1;
  if (kind == SCALAR)
    fprintf(line->problems, " %c_scale=f32:scalar", side);
  else if (kind != NONE)
    fprintf(line->problems, " %c_scale=%s:%" PRId64 "x%" PRId64, side,
            kind == BLOCKS ? "e8m0" : "f32", is_a ? outer : deep, is_a ? deep : outer);
  if (kind == BLOCKS)
    fputs(is_a ? " a_block=1,32" : "@1,0 b_block=32,1", line->problems);
}

void translate_hipblaslt(bench_command *line) {
  flags_read(line, 0, flags, blas_flags);
  /* With arrays of pointers, the strides in a log mean nothing. */
  const bool pointers = flag_whole(line, "batch_mode", 0, 1);
  blas_gemm of = blas_read(line, "transA", "transB", flag_on(line, "any_stride") && !pointers);
  if (pointers && of.batch > 1)
    caveat_flag(line, "batch_mode", "Kiln takes no arrays of pointers, so the batch is strided");
  of.in_place = flag_on(line, "c_equal_d");
  if (of.in_place && (strcmp(of.c.type, of.d.type) != 0 || of.c.leading != of.d.leading))
    caveat_flag(line, "c_equal_d", "c takes the type and the strides of d");
  blas_write(line, &of);
  write_scale(line, "scaleA", 'a', &of);
  write_scale(line, "scaleB", 'b', &of);
  if (flag_on(line, "scaleC"))
    caveat_flag(line, "scaleC", "it is taken to be part of beta");
  if (flag_on(line, "scaleD"))
    caveat_flag(line, "scaleD", "the result is stored with no scale of its own");
  write_epilogue(line, &of);
  fputc('\n', line->problems);
}
