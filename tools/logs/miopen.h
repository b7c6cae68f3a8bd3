/* What the translators of MIOpenDriver's ops share. */
#ifndef KILN_TOOLS_MIOPEN_H
#define KILN_TOOLS_MIOPEN_H

#include "logs/flags.h"

typedef struct tensor_text {
  char text[200];
} tensor_text;

typedef struct number_list {
  int count;
  int64_t at[KILN_MAX_RANK];
} number_list;

enum { MIOPEN_FORWARD = 1, MIOPEN_BACKWARD = 2 };

extern const flag miopen_flags[];

/* Whether the word is an op that Kiln reads, with any type's suffix or none. */
bool is_miopen_op(const char *word, size_t length);
/* The bits that --forw asks for. */
int miopen_passes(bench_command *line, bool has_backward);

/* Reads a list such as 2x3x4 from a flag's value. Returns what follows it. */
const char *miopen_numbers(bench_command *line, const char *name, const char *text, char between,
                           int64_t least, number_list *read);
/* From --input, or from -n -c -D -H -W. */
number_list miopen_shape(bench_command *line);
/* `strides` is NULL for a row-major tensor. */
tensor_text miopen_strided(const char *type, const number_list *shape, const number_list *strides);
/* A tensor of 4 or 5 axes, in the order that letters such as NHWC give. */
tensor_text miopen_ordered(bench_command *line, const char *type, int rank, const int64_t *shape,
                           const char *name, const char *layout);
/* The same, where the letters are a flag's whole value, as in --in_layout NHWC. */
tensor_text miopen_tensor(bench_command *line, const char *type, int rank, const int64_t *shape,
                          const char *layout_flag);

typedef void miopen_translator(bench_command *line, const char *type);
miopen_translator translate_miopen_conv, translate_miopen_bnorm, translate_miopen_pool,
    translate_miopen_softmax, translate_miopen_layernorm, translate_miopen_addlayernorm,
    translate_miopen_t5layernorm, translate_miopen_groupnorm, translate_miopen_reduce,
    translate_miopen_reducecalculation, translate_miopen_reduceextreme, translate_miopen_sum,
    translate_miopen_argmax;

#endif
