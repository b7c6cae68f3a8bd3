/* What MIOpenDriver's convolutions and BatchNorms share. */
#ifndef KILN_TOOLS_MIOPEN_H
#define KILN_TOOLS_MIOPEN_H

#include "logs/flags.h"

typedef struct tensor_text {
  char text[160];
} tensor_text;

extern const flag miopen_flags[];

/* A tensor of 4 or 5 axes, in the order that a flag such as --in_layout NHWC gives. */
tensor_text miopen_tensor(foreign *line, const char *type, int rank, const int64_t *shape,
                          const char *layout_flag);
void translate_miopen_conv(foreign *line, const char *type);
void translate_miopen_bnorm(foreign *line, const char *type);

#endif
