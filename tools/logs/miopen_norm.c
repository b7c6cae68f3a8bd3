/* MIOpenDriver layernorm, addlayernorm, t5layernorm and groupnorm. */
#include <string.h>

#include "logs/miopen.h"

/* Not miopen_flags, whose letters and defaults differ. */
static const flag shared_flags[] = {
    {"eps", 'e', FLAG_READ, "1e-5"},      {"batchsize", 'n', FLAG_READ, "100"},
    {"in_channels", 'c', FLAG_READ, "3"}, {"in_d", 'D', FLAG_READ, "0"},
    {"in_h", 'H', FLAG_READ, "32"},       {"in_w", 'W', FLAG_READ, "32"},
    {"iter", 'i', FLAG_HARNESS, NULL},    {"verify", 'V', FLAG_HARNESS, NULL},
    {"time", 't', FLAG_HARNESS, NULL},    {"wall", 'w', FLAG_HARNESS, NULL},
    {"mt", 'u', FLAG_HARNESS, NULL},      {0}};

static const flag layer_flags[] = {{"forw", 'F', FLAG_READ, "0"},
                                   {"mode", 'm', FLAG_READ, "0"},
                                   {"input", 'X', FLAG_READ, NULL},
                                   {"in_n", 'N', FLAG_READ, NULL},
                                   {"in_c", 'C', FLAG_READ, NULL},
                                   {"layout", 'L', FLAG_READ, NULL},
                                   {"normalized_dim", 'o', FLAG_READ, "3"},
                                   {"nomalized_dim", 0, FLAG_READ, NULL}, /* its first spelling */
                                   {0}};

static const flag add_flags[] = {{"forw", 'F', FLAG_READ, "1"},
                                 {"mode", 'm', FLAG_READ, "2"},
                                 {"input", 'X', FLAG_READ, "100x3x32x32"},
                                 {"normalized_dim", 'o', FLAG_READ, "3"},
                                 {0}};

static const flag t5_flags[] = {{"forw", 'F', FLAG_READ, "0"},
                                {"mode", 'm', FLAG_READ, "5"},
                                {"input", 'X', FLAG_READ, "100x3x32x32"},
                                {0}};

static const flag group_flags[] = {{"forw", 'F', FLAG_READ, "1"},
                                   {"mode", 'm', FLAG_READ, "0"},
                                   {"num_groups", 'g', FLAG_READ, "4"},
                                   {"batchsize", 'n', FLAG_READ, "32"},
                                   {"in_channels", 'c', FLAG_READ, "32"},
                                   {"in_d", 'D', FLAG_READ, "14"},
                                   {"in_h", 'H', FLAG_READ, "14"},
                                   {"in_w", 'W', FLAG_READ, "14"},
                                   {0}};

typedef struct norm {
  const char *op, *type;
  number_list shape;
  tensor_text x;
  bool centred, scaled, residual;
  int64_t groups; /* or 0, where the axes from first_axis on are reduced */
  int first_axis;
} norm;

/* The first of `modes` has no scale and no bias, though MIOpen calls it the affine one. */
static norm read_norm(bench_command *line, const char *op, const char *type, const char *modes) {
  norm of = {.op = op, .type = type, .shape = miopen_shape(line), .centred = true};
  of.x = miopen_strided(type, &of.shape, NULL);
  of.scaled = flag_choice(line, "mode", modes) > 0;
  of.first_axis = of.shape.count - 1;
  return of;
}

static void read_first_axis(bench_command *line, norm *of) {
  const char *name = flag_given(line, "nomalized_dim") ? "nomalized_dim" : "normalized_dim";
  if (flag_given(line, name) || !line->from_miopens_log)
    of->first_axis = (int)flag_whole(line, name, 0, of->shape.count - 1);
  else
    fputs("the log has no --normalized_dim, and Kiln takes the last axis\n", line->caveats);
}

/* MIOpen keeps the statistics in x's type. */
static void write_problem(bench_command *line, const norm *of, bool forward) {
  FILE *to = line->problems;
  fprintf(to, "%s_%s x=%s inv_std=%s", of->op, forward ? "fwd" : "bwd", of->x.text, of->type);
  if (of->centred)
    fprintf(to, " mean=%s", of->type);
  if (of->residual)
    fprintf(to, " residual=%s", of->type);
  if (of->scaled)
    fprintf(to, " scale=%s", of->type);
  if (of->scaled && of->centred && forward)
    fprintf(to, " bias=%s", of->type);
  if (of->groups > 0)
    fprintf(to, " groups=%" PRId64, of->groups);
  for (int i = of->first_axis; of->groups == 0 && i < of->shape.count; i++)
    fprintf(to, "%s%d", i > of->first_axis ? "," : " reduce=", i);
  fprintf(to, " eps=%.17g\n", flag_real(line, "eps"));
}

static void write_problems(bench_command *line, const norm *of, int passes) {
  if (flag_real(line, "eps") < 0)
    refuse_flag(line, "eps", "it must not be negative");
  if (passes & MIOPEN_FORWARD)
    write_problem(line, of, true);
  if (passes & MIOPEN_BACKWARD)
    write_problem(line, of, false);
  if (passes & MIOPEN_BACKWARD && !of->scaled)
    caveat_flag(line, "mode", "without a scale, Kiln's only gradient is dx");
}

void translate_miopen_layernorm(bench_command *line, const char *type) {
  flags_read(line, 1, layer_flags, shared_flags);
  norm of = read_norm(line, "layernorm", type, "0|1");
  const int rank = of.shape.count;
  if (rank == 4 || rank == 5)
    of.x = miopen_tensor(line, type, rank, of.shape.at, "layout");
  else if (flag_given(line, "layout") &&
           (rank != 2 || strcasecmp(flag_text(line, "layout"), "NW") != 0))
    refuse_flag(line, "layout", "it does not fit the count of axes");
  read_first_axis(line, &of);
  /* The drivers that read -n and -c run only forward. */
  const bool older = flag_given(line, "batchsize") || flag_given(line, "in_channels");
  write_problems(line, &of,
                 older && !flag_given(line, "forw") ? MIOPEN_FORWARD : miopen_passes(line, true));
}

void translate_miopen_addlayernorm(bench_command *line, const char *type) {
  flags_read(line, 1, add_flags, shared_flags);
  line->from_miopens_log |= flag_given(line, "batchsize"); /* the driver has no -n */
  norm of = read_norm(line, "layernorm", type, "2|3");
  of.residual = true;
  read_first_axis(line, &of);
  write_problems(line, &of, miopen_passes(line, false));
  fputs("addlayernorm: Kiln also stores the sum\n", line->caveats);
}

void translate_miopen_t5layernorm(bench_command *line, const char *type) {
  flags_read(line, 1, t5_flags, shared_flags);
  line->from_miopens_log |= flag_given(line, "batchsize"); /* the driver has no -n */
  /* The driver's help offers 6, which acts as 5. */
  norm of = read_norm(line, "rmsnorm", type, "4|5|6");
  of.centred = false;
  const int passes = miopen_passes(line, true);
  write_problems(line, &of, passes);
  if (line->from_miopens_log && passes == MIOPEN_FORWARD)
    caveat_flag(line, "forw", "the log says so of a backward call too, and Kiln runs forward");
}

void translate_miopen_groupnorm(bench_command *line, const char *type) {
  flags_read(line, 1, group_flags, shared_flags);
  norm of = read_norm(line, "groupnorm", type, "0|1");
  of.groups = flag_size(line, "num_groups", 1);
  if (flag_size(line, "in_channels", 1) % of.groups != 0)
    refuse_flag(line, "num_groups", "it must divide the count of channels");
  write_problems(line, &of, miopen_passes(line, false));
}
