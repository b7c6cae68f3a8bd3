/* MIOpenDriver softmax. */
#include "logs/miopen.h"

static const flag flags[] = {{"forw", 'F', FLAG_READ, "0"},
                             {"batchsize", 'n', FLAG_READ, "100"},
                             {"layout", 'L', FLAG_READ, NULL},
                             {"algorithm", 'a', FLAG_READ, "1"},
                             {"mode", 'm', FLAG_READ, "1"},
                             /* They blend the result with the old output, unlike Kiln's scale. */
                             {"alpha", 'A', FLAG_FIXED, "1"},
                             {"beta", 'B', FLAG_FIXED, "0"},
                             {0}};

enum { LOGARITHM = 2 }; /* the other two algorithms are one function */

void translate_miopen_softmax(bench_command *line, const char *type) {
  flags_read(line, 1, flags, miopen_flags);
  const int64_t shape[] = {flag_size(line, "batchsize", 1), flag_size(line, "in_channels", 1),
                           flag_size(line, "in_h", 1), flag_size(line, "in_w", 1)};
  const tensor_text x = miopen_tensor(line, type, 4, shape, "layout");
  const char *axes = flag_whole(line, "mode", 0, 1) ? "1" : "1,2,3";
  const char *log = flag_whole(line, "algorithm", 0, LOGARITHM) == LOGARITHM ? "yes" : "no";
  const int passes = miopen_passes(line, true);
  if (passes & MIOPEN_FORWARD)
    fprintf(line->problems, "softmax_fwd x=%s reduce=%s log=%s\n", x.text, axes, log);
  if (passes & MIOPEN_BACKWARD)
    fprintf(line->problems, "softmax_bwd y=%s reduce=%s log=%s\n", x.text, axes, log);
}
