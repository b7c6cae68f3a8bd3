#include "logs/blas.h"

#include <string.h>

const flag blas_flags[] = {{"sizem", 'm', FLAG_READ, "128"},
                           {"sizen", 'n', FLAG_READ, "128"},
                           {"sizek", 'k', FLAG_READ, "128"},
                           {"batch_count", 0, FLAG_READ, "1"},
                           {"batch", 0, FLAG_READ, NULL},
                           {"alpha", 0, FLAG_READ, "1"},
                           {"beta", 0, FLAG_READ, "0"},
                           {"a_type", 0, FLAG_READ, NULL},
                           {"b_type", 0, FLAG_READ, NULL},
                           {"c_type", 0, FLAG_READ, NULL},
                           {"d_type", 0, FLAG_READ, NULL},
                           {"compute_type", 0, FLAG_READ, NULL},
                           {"stride_a", 0, FLAG_READ, "0"},
                           {"stride_b", 0, FLAG_READ, "0"},
                           {"stride_c", 0, FLAG_READ, "0"},
                           {"stride_d", 0, FLAG_READ, "0"},
                           {"any_stride", 0, FLAG_READ, NULL},
                           {"c_noalias_d", 0, FLAG_READ, NULL},
                           {"alphai", 0, FLAG_FIXED, "0"},
                           {"betai", 0, FLAG_FIXED, "0"},
                           {"HMM", 0, FLAG_FIXED, "0"},
                           {"iters", 'i', FLAG_HARNESS, NULL},
                           {"cold_iters", 'j', FLAG_HARNESS, NULL},
                           {"verify", 'v', FLAG_HARNESS, NULL},
                           {"initialization", 0, FLAG_HARNESS, NULL},
                           {"solution_index", 0, FLAG_HARNESS, NULL},
                           {"device", 0, FLAG_HARNESS, NULL},
                           {"workspace", 0, FLAG_HARNESS, NULL},
                           {"log_function_name", 0, FLAG_HARNESS, NULL},
                           {"function_filter", 0, FLAG_HARNESS, NULL},
                           {0}};

static const char *type_named(const char *name) {
  static const char *const names[][2] = {{"f16_r", "f16"},
                                         {"h", "f16"},
                                         {"f32_r", "f32"},
                                         {"s", "f32"},
                                         {"f64_r", "f64"},
                                         {"d", "f64"},
                                         {"bf16_r", "bf16"},
                                         {"i8_r", "i8"},
                                         {"i32_r", "i32"},
                                         {"f8_r", "f8e4m3"},
                                         {"bf8_r", "f8e5m2"},
                                         {"f8_fnuz_r", "f8e4m3fnuz"},
                                         {"bf8_fnuz_r", "f8e5m2fnuz"},
                                         {"f4_r", "f4e2m1"}};
  for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
    if (strcasecmp(name, names[i][0]) == 0)
      return names[i][1];
  return NULL;
}

const char *blas_type(bench_command *line, const char *name) {
  const char *type = type_named(flag_text(line, name));
  if (!type)
    refuse_flag(line, name, "Kiln has no such type");
  return type ? type : "f32";
}

static matrix read_matrix(bench_command *line, char letter, int64_t rows, int64_t columns,
                          bool transposed, bool any_stride) {
  char type[] = "?_type", leading[] = "ld?", stride[] = "stride_?";
  type[0] = leading[2] = stride[7] = letter;
  matrix of = {.type = blas_type(line, flag_given(line, type) ? type : "precision"),
               .rows = rows,
               .columns = columns,
               .transposed = transposed,
               .leading = flag_size(line, leading, 0),
               .batch_stride = flag_whole(line, stride, 0, INT64_MAX / 2)};
  const int64_t least = transposed ? columns : rows;
  of.leading = of.leading > least ? of.leading : least;
  const int64_t whole = of.leading * (transposed ? rows : columns);
  if (of.batch_stride < whole && !(any_stride && flag_given(line, stride)))
    of.batch_stride = whole;
  return of;
}

blas_gemm blas_read(bench_command *line, const char *transpose_a, const char *transpose_b,
                    bool any_stride) {
  const int64_t m = flag_size(line, "sizem", 0), n = flag_size(line, "sizen", 0);
  const int64_t k = flag_size(line, "sizek", 0);
  blas_gemm of = {.batch = flag_size(line, flag_given(line, "batch") ? "batch" : "batch_count", 0)};
  /* C conjugates too, which real numbers do not notice. */
  of.a = read_matrix(line, 'a', m, k, flag_choice(line, transpose_a, "N|T|C"), any_stride);
  of.b = read_matrix(line, 'b', k, n, flag_choice(line, transpose_b, "N|T|C"), any_stride);
  of.c = read_matrix(line, 'c', m, n, false, any_stride);
  of.d = read_matrix(line, 'd', m, n, false, false);
  return of;
}

static void write_matrix(FILE *to, const char *key, const matrix *of, int64_t batch) {
  fprintf(to, " %s=%s:", key, of->type);
  if (batch != 1)
    fprintf(to, "%" PRId64 "x", batch);
  fprintf(to, "%" PRId64 "x%" PRId64 ":", of->rows, of->columns);
  if (batch != 1)
    fprintf(to, "%" PRId64 ",", of->batch_stride);
  fprintf(to, of->transposed ? "%" PRId64 ",1" : "1,%" PRId64, of->leading);
}

static void check_compute_type(bench_command *line, const blas_gemm *of) {
  const char *sums = strcmp(of->a.type, "f64") == 0 || strcmp(of->d.type, "f64") == 0 ? "f64"
                     : of->a.type[0] == 'i'                                           ? "i32"
                                                                                      : "f32";
  const char *asked = type_named(flag_text(line, "compute_type"));
  char how[32];
  snprintf(how, sizeof how, "Kiln computes in %s", sums);
  if (flag_given(line, "compute_type") && !(asked && strcmp(asked, sums) == 0))
    caveat_flag(line, "compute_type", how);
}

void blas_write(bench_command *line, const blas_gemm *of) {
  const double alpha = flag_real(line, "alpha"), beta = flag_real(line, "beta");
  check_compute_type(line, of);
  fputs("gemm", line->problems);
  write_matrix(line->problems, "a", &of->a, of->batch);
  write_matrix(line->problems, "b", &of->b, of->batch);
  if (beta != 0)
    write_matrix(line->problems, "c", of->in_place ? &of->d : &of->c, of->batch);
  if (beta != 0 && of->in_place)
    fputs(" d=same:c", line->problems);
  else
    write_matrix(line->problems, "d", &of->d, of->batch);
  fprintf(line->problems, " alpha=%.17g beta=%.17g", alpha, beta);
}
