/* What MIOpenDriver's convolutions and BatchNorms share. */
#ifndef KILN_TOOLS_MIOPEN_H
#define KILN_TOOLS_MIOPEN_H

#include "logs/flags.h"

typedef struct tensor_text {
  char text[160];
} tensor_text;

extern const flag miopen_flags[];

/* A tensor of 4 or 5 axes, in the order that a flag such as --in_layout NHWC gives. */
tensor_text miopen_tensor(bench_command *line, const char *type, int rank, const int64_t *shape,
                          const char *layout_flag);
void translate_miopen_conv(bench_command *line, const char *type);
/* `narrow_scale` is the suffix fp32, as in bnormfp16fp32. */
void translate_miopen_bnorm(bench_command *line, const char *type, bool narrow_scale);

#endif
