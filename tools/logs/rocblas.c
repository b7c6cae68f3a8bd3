/* rocblas-bench. */
#include <string.h>

#include "logs/blas.h"
#include "logs/vendors.h"

static const flag flags[] = {{"function", 'f', FLAG_READ, NULL},
                             {"precision", 'r', FLAG_READ, "f32_r"},
                             {"transposeA", 0, FLAG_READ, "N"},
                             {"transposeB", 0, FLAG_READ, "N"},
                             {"lda", 0, FLAG_READ, "128"},
                             {"ldb", 0, FLAG_READ, "128"},
                             {"ldc", 0, FLAG_READ, "128"},
                             {"ldd", 0, FLAG_READ, "128"},
                             {"outofplace", 0, FLAG_READ, NULL},
                             {"math_mode", 0, FLAG_FIXED, "0"},
                             {"algo", 0, FLAG_HARNESS, NULL},
                             {"flags", 0, FLAG_HARNESS, NULL},
                             {"api", 0, FLAG_HARNESS, NULL},
                             {"atomics_allowed", 0, FLAG_HARNESS, NULL},
                             {"atomics_not_allowed", 0, FLAG_HARNESS, NULL},
                             {"flush_batch_count", 0, FLAG_HARNESS, NULL},
                             {"flush_memory_size", 0, FLAG_HARNESS, NULL},
                             {"log_datatype", 0, FLAG_HARNESS, NULL},
                             {0}};

/* Only the _ex functions have a D, and it is C unless the line sets them apart. */
static void place_result(const bench_command *line, blas_gemm *of, bool extended) {
  if (!extended || !flag_given(line, "d_type"))
    of->d.type = of->c.type;
  const bool own_leading = extended && flag_given(line, "ldd");
  const bool own_stride = extended && flag_given(line, "stride_d");
  of->d.leading = own_leading ? of->d.leading : of->c.leading;
  const int64_t whole = of->d.leading * of->d.columns;
  of->d.batch_stride = own_stride ? of->d.batch_stride : of->c.batch_stride;
  of->d.batch_stride = of->d.batch_stride > whole ? of->d.batch_stride : whole;
  const bool alike = strcmp(of->c.type, of->d.type) == 0 && of->c.leading == of->d.leading &&
                     (of->batch == 1 || of->c.batch_stride == of->d.batch_stride);
  of->in_place =
      !extended || (alike && !flag_on(line, "outofplace") && !flag_on(line, "c_noalias_d"));
}

void translate_rocblas(bench_command *line) {
  flags_read(line, 0, flags, blas_flags);
  const char *function = flag_text(line, "function");
  if (*function && strncmp(function, "gemm", strlen("gemm")) != 0) {
    line->other_op = function;
    return;
  }
  flag_choice(
      line, "function",
      "gemm|gemm_ex|gemm_batched|gemm_batched_ex|gemm_strided_batched|gemm_strided_batched_ex");
  blas_gemm of = blas_read(line, "transposeA", "transposeB", true);
  if (of.batch > 1 && !strstr(function, "batched"))
    caveat_flag(line, "function", "it has no batch, so the count goes unused");
  of.batch = strstr(function, "batched") ? of.batch : 1;
  if (of.batch > 1 && !strstr(function, "strided"))
    caveat_flag(line, "function", "Kiln takes no arrays of pointers, so the batch is strided");
  place_result(line, &of, strstr(function, "_ex") != NULL);
  blas_write(line, &of);
  fputc('\n', line->problems);
}
