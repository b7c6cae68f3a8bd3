/* Finds the command lines of AMD's benchmark programs in text, and translates them. */
#ifndef KILN_TOOLS_VENDORS_H
#define KILN_TOOLS_VENDORS_H

#include "logs/flags.h"

typedef struct vendor {
  const char *program;
  void (*translate)(bench_command *line);
} vendor;

/* Where the first command's arguments begin, whatever precedes its program's name, or NULL. */
char *find_command(char *text, const vendor **whose);
/* Splits them in place, up to where a shell would end the command. Returns the rest of the text. */
char *split_command(char *arguments, bench_command *line);

void translate_miopen(bench_command *line);
void translate_rocblas(bench_command *line);
void translate_hipblaslt(bench_command *line);

#endif
