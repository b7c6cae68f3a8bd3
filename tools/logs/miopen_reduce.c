/* MIOpenDriver reduce, reducecalculation and reduceextreme, and the older sum and argmax. */
#include <string.h>

#include "logs/miopen.h"

static const flag reduce_flags[] = {{"forw", 'F', FLAG_READ, "1"},
                                    {"DimLengths", 'D', FLAG_READ, "100,60,16,240"},
                                    {"DimsToReduce", 'R', FLAG_READ, "0,2"},
                                    {"ReduceOp", 'O', FLAG_READ, "0"},
                                    {"CompType", 'C', FLAG_READ, "1"},
                                    {"NanPropagation", 'N', FLAG_READ, "0"},
                                    {"IndicesUsed", 'I', FLAG_READ, "0"},
                                    {"alpha", 'A', FLAG_READ, "1"},
                                    {"beta", 'B', FLAG_READ, "0"},
                                    {"dump_output", 'o', FLAG_HARNESS, NULL},
                                    {"in_data", 'd', FLAG_HARNESS, NULL},
                                    {"multithreaded", 'm', FLAG_HARNESS, NULL},
                                    {0}};

/* Here and for sum, --NanPropagation 1 skips each NaN. */
static const flag calculation_flags[] = {{"forw", 'F', FLAG_READ, "1"},
                                         {"input", 'X', FLAG_READ, "256x4x8732"},
                                         {"DimToReduce", 'R', FLAG_READ, "1"},
                                         {"ReduceCalculationOp", 'O', FLAG_READ, "2"},
                                         {"NanPropagation", 'N', FLAG_FIXED, "0"},
                                         {"logged_nan", 'n', FLAG_FIXED, "0"},
                                         {0}};

static const flag extreme_flags[] = {{"forw", 'F', FLAG_READ, "1"},
                                     {"input", 'X', FLAG_READ, "21x500x375"},
                                     {"DimToReduce", 'R', FLAG_READ, "0"},
                                     {"ReduceExtremeOp", 'O', FLAG_READ, "1"},
                                     {0}};

static const flag sum_flags[] = {{"forw", 'F', FLAG_READ, "1"},
                                 {"batchsize", 'n', FLAG_READ, "256"},
                                 {"in_channels", 'c', FLAG_READ, "4"},
                                 {"in_d", 'D', FLAG_READ, "0"},
                                 {"in_h", 'H', FLAG_READ, "0"},
                                 {"in_w", 'W', FLAG_READ, "8732"},
                                 {"DimToReduce", 'R', FLAG_READ, "1"},
                                 {"NanPropagation", 'N', FLAG_FIXED, "0"},
                                 {0}};

static const flag argmax_flags[] = {
    {"forw", 'F', FLAG_READ, "1"},          {"batchsize", 'n', FLAG_READ, "21"},
    {"in_channels", 'c', FLAG_READ, "500"}, {"in_d", 'D', FLAG_READ, "0"},
    {"in_h", 'H', FLAG_READ, "0"},          {"in_w", 'W', FLAG_READ, "375"},
    {"DimToReduce", 'R', FLAG_READ, "0"},   {0}};

typedef struct reduction {
  tensor_text x;
  number_list axes;
} reduction;

/* With `place`, it is the arg kind, whose results MIOpen keeps in 32 bits. */
static void write_problem(bench_command *line, const reduction *of, const char *kind, bool place) {
  miopen_passes(line, false);
  fprintf(line->problems, "reduce x=%s %s%s", of->x.text, place ? "y=i32 kind=arg" : "kind=", kind);
  for (int i = 0; i < of->axes.count; i++)
    fprintf(line->problems, "%s%" PRId64, i > 0 ? "," : " reduce=", of->axes.at[i]);
  fputc('\n', line->problems);
}

static void write_value_and_place(bench_command *line, const reduction *of, const char *kind,
                                  const char *name) {
  write_problem(line, of, kind, false);
  write_problem(line, of, kind, true);
  caveat_flag(line, name, "Kiln finds the value and its place in two problems");
}

static reduction read_axes(bench_command *line, const char *type) {
  number_list shape;
  miopen_numbers(line, "DimLengths", flag_text(line, "DimLengths"), ',', 1, &shape);
  reduction of = {.x = miopen_strided(type, &shape, NULL)};
  miopen_numbers(line, "DimsToReduce", flag_text(line, "DimsToReduce"), ',', 0, &of.axes);
  bool seen[KILN_MAX_RANK] = {0};
  for (int i = 0; i < of.axes.count; i++) {
    if (of.axes.at[i] >= shape.count || seen[of.axes.at[i]])
      refuse_flag(line, "DimsToReduce", "expected distinct axes of the input");
    else
      seen[of.axes.at[i]] = true;
  }
  return of;
}

static void check_arithmetic(bench_command *line, const char *type) {
  const bool wide = strcmp(type, "f64") == 0;
  /* For f64 the log prints half of each scalar's bits, which for 1 are those of 0. */
  if (wide && line->from_miopens_log && flag_real(line, "alpha") == 0)
    caveat_flag(line, "alpha", "the log garbles f64 scalars, and Kiln takes alpha 1 and beta 0");
  else if (flag_real(line, "alpha") != 1)
    refuse_flag(line, "alpha", "Kiln cannot honour it");
  if (flag_real(line, "beta") != 0)
    refuse_flag(line, "beta", "Kiln cannot honour it");
  enum { MIOPEN_FLOAT = 1 };
  if (flag_size(line, "CompType", 0) != MIOPEN_FLOAT && !wide)
    caveat_flag(line, "CompType", "Kiln computes in f32");
}

void translate_miopen_reduce(bench_command *line, const char *type) {
  enum { SUM, PROD, MINIMUM, MAXIMUM, ABSMAX, MEAN, NORM1, NORM2 };
  const char *const kinds[] = {"sum", "prod", "min", "max", "absmax", "mean", "norm1", "norm2"};
  flags_read(line, 1, reduce_flags, miopen_flags);
  const reduction of = read_axes(line, type);
  check_arithmetic(line, type);
  const int64_t op = flag_whole(line, "ReduceOp", SUM, NORM2);
  const bool picks = op >= MINIMUM && op <= ABSMAX;
  if (flag_whole(line, "NanPropagation", 0, 1) == 0 && picks)
    caveat_flag(line, "NanPropagation", "in Kiln a NaN wins");
  if (flag_whole(line, "IndicesUsed", 0, 1) == 0 || !picks)
    write_problem(line, &of, kinds[op], false);
  else if (op == ABSMAX)
    refuse_flag(line, "IndicesUsed", "Kiln does not give the place of the largest magnitude");
  else
    write_value_and_place(line, &of, kinds[op], "IndicesUsed");
}

static reduction read_one_axis(bench_command *line, const char *type) {
  if (line->from_miopens_log && !flag_given(line, "DimToReduce")) {
    refuse(line, "the log has no --DimToReduce, so the axis is unknown");
    return (reduction){0};
  }
  const number_list shape = miopen_shape(line);
  return (reduction){miopen_strided(type, &shape, NULL),
                     {1, {flag_whole(line, "DimToReduce", 0, shape.count - 1)}}};
}

void translate_miopen_reducecalculation(bench_command *line, const char *type) {
  flags_read(line, 1, calculation_flags, miopen_flags);
  if ((line->from_miopens_log || flag_given(line, "logged_nan")) && !flag_given(line, "input"))
    refuse(line, "the log has no --input, so the sizes are unknown");
  const reduction of = read_one_axis(line, type);
  write_problem(line, &of, flag_choice(line, "ReduceCalculationOp", "1|2") ? "sum" : "prod", false);
}

void translate_miopen_reduceextreme(bench_command *line, const char *type) {
  enum { ARGMIN = 1, ARGMAX, MINIMUM, MAXIMUM };
  static char input[] = "--input";
  for (int i = 1; i < line->word_count; i++)
    if (strcmp(line->words[i], "-input") == 0) /* as the log spells it */
      line->words[i] = input;
  flags_read(line, 1, extreme_flags, miopen_flags);
  const reduction of = read_one_axis(line, type);
  const int64_t op = flag_whole(line, "ReduceExtremeOp", ARGMIN, MAXIMUM);
  const char *kind = op == ARGMIN || op == MINIMUM ? "min" : "max";
  if (op < MINIMUM)
    write_problem(line, &of, kind, true);
  else
    write_value_and_place(line, &of, kind, "ReduceExtremeOp");
}

void translate_miopen_sum(bench_command *line, const char *type) {
  flags_read(line, 1, sum_flags, miopen_flags);
  int batch_sizes = 0;
  for (int i = 0; i < line->given_count; i++)
    batch_sizes += line->given[i].which->letter == 'n';
  line->from_miopens_log |= batch_sizes > 1;
  const reduction of = read_one_axis(line, type);
  if (batch_sizes > 1)
    refuse_flag(line, "batchsize", "the log's second -n stands for --NanPropagation");
  write_problem(line, &of, "sum", false);
}

void translate_miopen_argmax(bench_command *line, const char *type) {
  flags_read(line, 1, argmax_flags, miopen_flags);
  const reduction of = read_one_axis(line, type);
  write_problem(line, &of, "max", true);
}
