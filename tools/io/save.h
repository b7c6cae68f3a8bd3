/* Saving a file so that an existing one is replaced only by a whole new one. */
#ifndef KILN_TOOLS_SAVE_H
#define KILN_TOOLS_SAVE_H

#include <stdio.h>

#include "status.h"

typedef struct draft {
  FILE *file;
  const char *path;
  char *temporary; /* NULL where the path itself is written */
} draft;

/* Whether the path could be saved to. It changes no file. */
outcome draft_check(const char *path);
outcome draft_open(const char *path, draft *opened);
/* Closes it, and puts it in its place if every write succeeded. */
outcome draft_commit(draft *written);

#endif
