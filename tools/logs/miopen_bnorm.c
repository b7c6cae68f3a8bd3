/* MIOpenDriver bnorm. */
#include <string.h>

#include "logs/miopen.h"

static const flag flags[] = {
    {"forw", 'F', FLAG_READ, "0"},
    {"back", 'b', FLAG_READ, "0"},
    {"mode", 'm', FLAG_READ, "0"},
    {"logged_mode", 'M', FLAG_READ, NULL}, /* only the log of ROCm 6.0 to 6.2 has it */
    {"save", 's', FLAG_READ, "0"},
    {"run", 'r', FLAG_READ, "0"},
    {"batchsize", 'n', FLAG_READ, "32"},
    {"in_d", 'D', FLAG_READ, "0"},
    {"layout", 'L', FLAG_READ, NULL},
    {"inverse_variance", 'I', FLAG_READ, "0"},
    {"activ_mode", 'f', FLAG_READ, "0"},
    /* ReLU has no use for these three. */
    {"activ_alpha", 'x', FLAG_READ, NULL},
    {"activ_beta", 'y', FLAG_READ, NULL},
    {"activ_gamma", 'z', FLAG_READ, NULL},
    {"alpha", 'A', FLAG_FIXED, "1"},
    {"beta", 'B', FLAG_FIXED, "0"},
    {"ping_pong_buffers", 'Q', FLAG_HARNESS, NULL},
    {0}};

typedef enum pass { BACKWARD, TRAINING, INFERENCE } pass; /* the last two as --forw has them */

typedef struct statistics {
  bool saved, running;
} statistics;

static tensor_text read_x(bench_command *line, const char *type) {
  int64_t shape[5] = {flag_size(line, "batchsize", 1), flag_size(line, "in_channels", 1),
                      flag_size(line, "in_d", 0)};
  const int rank = shape[2] > 0 ? 5 : 4;
  shape[rank - 2] = flag_size(line, "in_h", 1);
  shape[rank - 1] = flag_size(line, "in_w", 1);
  return miopen_tensor(line, type, rank, shape, "layout");
}

static pass read_pass(bench_command *line) {
  const pass forward = (pass)flag_whole(line, "forw", 0, INFERENCE);
  const bool back = flag_whole(line, "back", 0, 1);
  if (back && forward != BACKWARD)
    caveat_flag(line, "back", "with --forw, the driver runs only forward, and so does Kiln");
  return forward == BACKWARD && !back ? TRAINING : forward;
}

/* The driver reads -s as saved statistics and -r as running ones. Older logs write them the other
 * way round. One that writes -I does not. */
static statistics read_statistics(bench_command *line, pass which) {
  const bool s = flag_whole(line, "save", 0, 1), r = flag_whole(line, "run", 0, 1);
  const bool logged = line->from_miopens_log || flag_given(line, "logged_mode");
  if (which == INFERENCE && !s && !r && !logged)
    caveat_flag(line, "run", "Kiln's inference is given its mean and variance all the same");
  /* The line may be from an older log all the same, without its prefix. */
  if (which == BACKWARD && r && !s && !logged)
    caveat_flag(line, "run",
                "backward recomputes the statistics, unless -s 1 says they were saved");
  if (!logged || flag_given(line, "inverse_variance"))
    return (statistics){.saved = s, .running = r};
  /* Backward has no running statistics to log, so either letter means the saved ones. */
  if (which == BACKWARD)
    return (statistics){.saved = s || r};
  /* Between the first log with --layout and the first with -I, a line does not show its kind. */
  if (which == TRAINING && s != r && flag_given(line, "layout"))
    caveat_flag(line, s ? "save" : "run",
                "a log without -I is taken to exchange -s and -r; add -I 0 if it does not");
  return (statistics){.saved = r, .running = s};
}

static void write_activation(bench_command *line, pass which, const tensor_text *x) {
  /* miopenActivationPASTHRU and miopenActivationRELU. */
  if (flag_choice(line, "activ_mode", "0|3") == 0)
    return;
  if (which != BACKWARD) {
    fputs(" fn=relu", line->problems);
    return;
  }
  fprintf(line->problems, " fn=relu_grad fn.y=%s", x->text);
  caveat_flag(line, "activ_mode",
              "Kiln reads the forward pass's y, where MIOpen computes it again");
}

void translate_miopen_bnorm(bench_command *line, const char *type) {
  const bool narrow_scale = strstr(line->words[0], "fp32") != NULL; /* as in bnormfp16fp32 */
  flags_read(line, 1, flags, miopen_flags);
  const tensor_text x = read_x(line, type);
  const pass which = read_pass(line);
  const statistics has = read_statistics(line, which);
  if (which == INFERENCE)
    fprintf(line->problems, "batchnorm_infer x=%s", x.text);
  else if (which == TRAINING)
    fprintf(line->problems, "batchnorm_fwd x=%s%s%s", x.text, has.saved ? "" : " save=no",
            has.running ? " running_variance=unbiased" : "");
  else
    fprintf(line->problems, "batchnorm_bwd x=%s stats=%s", x.text,
            has.saved ? "saved" : "recompute");
  if (narrow_scale && which == BACKWARD)
    fprintf(line->problems, " scale=%s dy=f32 dx=f32", type);
  else if (narrow_scale)
    fprintf(line->problems, " scale=%s bias=%s", type, type);
  if (flag_whole(line, "inverse_variance", 0, 1))
    caveat_flag(line, "inverse_variance", "Kiln's inference takes the variance itself");
  write_activation(line, which, &x);
  const bool spatial =
      flag_whole(line, flag_given(line, "logged_mode") ? "logged_mode" : "mode", 0, 1);
  fputs(spatial ? "\n" : " reduce=0\n", line->problems);
}
