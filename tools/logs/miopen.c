#include "logs/miopen.h"

#include <ctype.h>
#include <string.h>

#include "logs/vendors.h"

const flag miopen_flags[] = {{"in_channels", 'c', FLAG_READ, "3"},
                             {"in_h", 'H', FLAG_READ, "32"},
                             {"in_w", 'W', FLAG_READ, "32"},
                             {"iter", 'i', FLAG_HARNESS, NULL},
                             {"verify", 'V', FLAG_HARNESS, NULL},
                             {"time", 't', FLAG_HARNESS, NULL},
                             {"wall", 'w', FLAG_HARNESS, NULL},
                             {"printconv", 'P', FLAG_HARNESS, NULL},
                             {"verification_cache", 'C', FLAG_HARNESS, NULL},
                             {0}};

tensor_text miopen_tensor(bench_command *line, const char *type, int rank, const int64_t *shape,
                          const char *layout_flag) {
  const char *axes = rank == 4 ? "NCHW" : "NCDHW";
  const char *layout = flag_given(line, layout_flag) ? flag_text(line, layout_flag) : axes;
  bool orders = strlen(layout) == (size_t)rank;
  for (int i = 0; i < rank; i++)
    orders &= strchr(layout, axes[i]) || strchr(layout, tolower(axes[i]));
  if (!orders) {
    refuse_flag(line, layout_flag,
                rank == 4 ? "expected an order of the letters NCHW"
                          : "expected an order of the letters NCDHW");
    layout = axes;
  }
  tensor_text made;
  char *at = made.text + sprintf(made.text, "%s", type);
  for (int i = 0; i < rank; i++)
    at += sprintf(at, "%c%" PRId64, i > 0 ? 'x' : ':', shape[i]);
  for (int i = 0; i < rank; i++)
    at += sprintf(at, "%c%td", i > 0 ? ',' : '@',
                  strchr(axes, toupper((unsigned char)layout[i])) - axes);
  return made;
}

void translate_miopen(bench_command *line) {
  const char *op = line->word_count > 0 ? line->words[0] : "";
  const bool conv = strncmp(op, "conv", strlen("conv")) == 0;
  if (!conv && strncmp(op, "bnorm", strlen("bnorm")) != 0) {
    line->other_op = op;
    return;
  }
  const char *suffix = op + strlen(conv ? "conv" : "bnorm");
  const char *const suffixes[][2] = {
      {"", "f32"}, {"fp16", "f16"}, {"bfp16", "bf16"}, {"fp16fp32", "f16"}, {"bfp16fp32", "bf16"}};
  const int plain = 3, count = conv ? plain : (int)(sizeof suffixes / sizeof suffixes[0]);
  int at = 0;
  while (at < count && strcmp(suffix, suffixes[at][0]) != 0)
    at++;
  if (at == count)
    refuse(line, "%.60s: Kiln can honour only the suffixes fp16%s and bfp16, or none", op,
           conv ? "" : ", fp16fp32, bfp16fp32");
  else if (conv)
    translate_miopen_conv(line, suffixes[at][1]);
  else
    translate_miopen_bnorm(line, suffixes[at][1], at >= plain);
}
