#include "io/string_set.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "status.h"

typedef struct member {
  int number;
  char text[];
} member;

static int by_text(const void *a, const void *b) {
  return strcmp(((const member *)a)->text, ((const member *)b)->text);
}

int *string_number(string_set *set, const char *text) {
  member *fresh = allocate(1, sizeof *fresh + strlen(text) + 1);
  memcpy(fresh->text, text, strlen(text) + 1);
  member *kept = *(member **)or_exit(tsearch(fresh, &set->tree, by_text));
  if (kept != fresh)
    free(fresh);
  return &kept->number;
}

void string_set_free(string_set *gone) {
  tdestroy(gone->tree, free);
}
