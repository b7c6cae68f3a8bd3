/* A command line of one of AMD's benchmark programs, on its way to becoming problem lines. */
#ifndef KILN_TOOLS_FLAGS_H
#define KILN_TOOLS_FLAGS_H

#include <stdio.h>

#include "status.h"

enum { MOST_WORDS = 256 };

typedef enum flag_role {
  FLAG_READ,    /* it describes the problem */
  FLAG_FIXED,   /* Kiln can honour only its default */
  FLAG_HARNESS, /* it steers the vendor's benchmark or picks its kernel: no part of the problem */
} flag_role;

/* A list of them ends with one that has no name. */
typedef struct flag {
  const char *name;
  char letter;
  flag_role role;
  const char *usual; /* the program's default, or NULL */
} flag;

typedef struct bench_command {
  const char *program;
  bool from_miopens_log;   /* which writes a few options otherwise than its driver reads them */
  char *words[MOST_WORDS]; /* after the program's name */
  int word_count;
  struct given_flag {
    const flag *which;
    const char *spelling, *value; /* a switch's value is "" */
  } given[MOST_WORDS];
  int given_count;
  const char *unknown[MOST_WORDS]; /* options that neither list has, which are passed over */
  int unknown_count;
  const flag *known[2];
  FILE *problems;       /* gets a line for each */
  FILE *caveats;        /* and a line for each way in which they differ from what was asked */
  char *refusal;        /* every reason why it cannot be translated, or NULL */
  const char *other_op; /* set where it runs an op that Kiln lacks */
} bench_command;

/* Whether it starts as an option does, and not as a negative number or a lone dash. */
bool is_flag(const char *word);
/* Reads the words from `first` on, by one or two lists of flags. */
void flags_read(bench_command *line, int first, const flag *own, const flag *shared);
bool flag_given(const bench_command *line, const char *name);
/* These give the default of a flag that is absent. A bad value refuses the line, and gives one that
 * is safe to go on with. */
const char *flag_text(const bench_command *line, const char *name);
int64_t flag_whole(bench_command *line, const char *name, int64_t least, int64_t most);
double flag_real(bench_command *line, const char *name);
bool flag_on(const bench_command *line, const char *name);
/* Its place among choices such as "conv|trans". */
int flag_choice(bench_command *line, const char *name, const char *choices);

__attribute__((format(printf, 2, 3))) void refuse(bench_command *line, const char *format, ...);
/* Each names the flag as it was written. */
void refuse_flag(bench_command *line, const char *name, const char *why);
void caveat_flag(bench_command *line, const char *name, const char *how);

static inline int64_t flag_size(bench_command *line, const char *name, int64_t least) {
  return flag_whole(line, name, least, INT32_MAX);
}

#endif
