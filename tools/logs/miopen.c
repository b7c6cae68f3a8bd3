#include "logs/miopen.h"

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

static const struct op {
  const char *name;
  miopen_translator *translate;
  const char *suffixes; /* besides fp16 and bfp16, each between spaces */
} ops[] = {{"conv", translate_miopen_conv, ""},
           {"bnorm", translate_miopen_bnorm, " fp16fp32 bfp16fp32 "},
           {"pool", translate_miopen_pool, ""},
           {"softmax", translate_miopen_softmax, ""},
           {"layernorm", translate_miopen_layernorm, " fp32 "},
           {"addlayernorm", translate_miopen_addlayernorm, " fp32 "},
           {"t5layernorm", translate_miopen_t5layernorm, " fp32 "},
           {"groupnorm", translate_miopen_groupnorm, " fp32 fp64 "},
           {"reduce", translate_miopen_reduce, " fp fp64 "},
           {"reducecalculation", translate_miopen_reducecalculation, " fp32 "},
           {"reduceextreme", translate_miopen_reduceextreme, " fp32 "},
           {"sum", translate_miopen_sum, " fp32 bf16 "},
           {"argmax", translate_miopen_argmax, " fp32 bf16 "}};

static const struct suffix {
  const char *text, *type;
  bool everywhere, only_logged;
} suffixes[] = {{"", "f32", true, false},          {"fp16", "f16", true, false},
                {"bfp16", "bf16", true, false},    {"fp64", "f64", false, false},
                {"fp16fp32", "f16", false, false}, {"bfp16fp32", "bf16", false, false},
                {"fp", "f32", false, true},        {"fp32", "f32", false, true},
                {"bf16", "bf16", false, true}};

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

/* One op's name may begin another's, so what follows it must look like a type. */
static const struct op *find_op(const char *word, size_t length) {
  for (const struct op *op = ops; op < ops + sizeof ops / sizeof *ops; op++) {
    if (!starts_with(word, op->name))
      continue;
    const char *rest = word + strlen(op->name);
    if (rest == word + length || starts_with(rest, "fp") || starts_with(rest, "bf") ||
        starts_with(rest, "tf") || starts_with(rest, "int"))
      return op;
  }
  return NULL;
}

static const struct suffix *find_suffix(const struct op *op, const char *text) {
  for (const struct suffix *one = suffixes; one < suffixes + sizeof suffixes / sizeof *suffixes;
       one++) {
    char spaced[16];
    snprintf(spaced, sizeof spaced, " %s ", one->text);
    if (strcmp(text, one->text) == 0 && (one->everywhere || strstr(op->suffixes, spaced)))
      return one;
  }
  return NULL;
}

bool is_miopen_op(const char *word, size_t length) {
  return find_op(word, length) != NULL;
}

int miopen_passes(bench_command *line, bool has_backward) {
  const int all = has_backward ? MIOPEN_FORWARD | MIOPEN_BACKWARD : MIOPEN_FORWARD;
  const int asked = (int)flag_whole(line, "forw", 0, MIOPEN_FORWARD | MIOPEN_BACKWARD);
  if (asked == MIOPEN_BACKWARD && !has_backward)
    refuse_flag(line, "forw", "the driver has no backward pass for this op");
  return asked == 0 ? all : asked & all;
}

void translate_miopen(bench_command *line) {
  const char *word = line->word_count > 0 ? line->words[0] : "";
  const struct op *op = find_op(word, strlen(word));
  if (!op) {
    line->other_op = word;
    return;
  }
  const struct suffix *suffix = find_suffix(op, word + strlen(op->name));
  if (!suffix) {
    refuse(line, "%.60s: Kiln can honour only the suffixes fp16 bfp16%sor none", word,
           *op->suffixes ? op->suffixes : " ");
    return;
  }
  line->from_miopens_log |= suffix->only_logged;
  op->translate(line, suffix->type);
}
