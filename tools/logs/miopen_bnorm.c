/* MIOpenDriver bnorm. */
#include "logs/miopen.h"

static const flag flags[] = {
    {"forw", 'F', FLAG_READ, "0"},        {"back", 'b', FLAG_READ, "0"},
    {"mode", 'm', FLAG_READ, "0"},        {"save", 's', FLAG_READ, "0"},
    {"run", 'r', FLAG_READ, "0"},         {"batchsize", 'n', FLAG_READ, "32"},
    {"in_d", 'D', FLAG_READ, "0"},        {"layout", 'L', FLAG_READ, NULL},
    {"alpha", 'A', FLAG_FIXED, "1"},      {"beta", 'B', FLAG_FIXED, "0"},
    {"activ_mode", 'f', FLAG_FIXED, "0"}, {0}};

enum { NO_FORWARD, TRAINING, INFERENCE };

static tensor_text read_x(foreign *line, const char *type) {
  int64_t shape[5] = {flag_size(line, "batchsize", 1), flag_size(line, "in_channels", 1),
                      flag_size(line, "in_d", 0)};
  const int rank = shape[2] > 0 ? 5 : 4;
  shape[rank - 2] = flag_size(line, "in_h", 1);
  shape[rank - 1] = flag_size(line, "in_w", 1);
  return miopen_tensor(line, type, rank, shape, "layout");
}

void translate_miopen_bnorm(foreign *line, const char *type) {
  flags_read(line, 1, flags, miopen_flags);
  const tensor_text x = read_x(line, type);
  const int64_t forward = flag_whole(line, "forw", NO_FORWARD, INFERENCE);
  const bool back = flag_whole(line, "back", 0, 1), spatial = flag_whole(line, "mode", 0, 1);
  /* MIOpen's log writes -r for saved statistics and -s for running ones. */
  const bool swapped = line->from_miopens_log && forward != INFERENCE;
  const bool saved = flag_whole(line, swapped ? "run" : "save", 0, 1);
  const bool running = flag_whole(line, swapped ? "save" : "run", 0, 1);
  if (back && forward != NO_FORWARD)
    caveat_flag(line, "back", "with --forw, the driver runs only forward, and so does Kiln");
  if (forward == INFERENCE) {
    fprintf(line->problems, "batchnorm_infer x=%s", x.text);
    if (!running && !saved)
      caveat_flag(line, "run", "Kiln's inference is given its mean and variance all the same");
  } else if (forward == TRAINING || !back) {
    fprintf(line->problems, "batchnorm_fwd x=%s%s%s", x.text, saved ? "" : " save=no",
            running ? " running_variance=unbiased" : "");
  } else {
    fprintf(line->problems, "batchnorm_bwd x=%s stats=%s", x.text, saved ? "saved" : "recompute");
    /* The line may be from that log all the same, without its prefix. */
    if (running && !saved && !swapped)
      caveat_flag(line, "run",
                  "backward recomputes the statistics, unless -s 1 says they were saved");
  }
  fputs(spatial ? "\n" : " reduce=0\n", line->problems);
}
