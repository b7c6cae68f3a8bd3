#include "io/string_set.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "status.h"

static int by_text(const void *a, const void *b) {
  return strcmp(((const set_member *)a)->text, ((const set_member *)b)->text);
}

set_member *string_set_add(string_set *set, const char *text) {
  set_member *fresh = allocate(1, sizeof *fresh + strlen(text) + 1);
  memcpy(fresh->text, text, strlen(text) + 1);
  set_member *kept = *(set_member **)or_exit(tsearch(fresh, &set->tree, by_text));
  if (kept != fresh)
    free(fresh);
  return kept;
}

void string_set_free(string_set *gone) {
  tdestroy(gone->tree, free);
}
