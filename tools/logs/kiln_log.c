#include "logs/kiln_log.h"

#include <ctype.h>
#include <string.h>

#include "kiln/kiln.h"

enum { LONGEST_OP = 64 };

bool starts_problem(const char *text) {
  const size_t length = strcspn(text, " \t");
  const char *key = text + length + strspn(text + length, " \t");
  for (size_t i = 0; kiln_op_at(i); i++)
    if (strlen(kiln_op_at(i)->name) == length && strncmp(text, kiln_op_at(i)->name, length) == 0)
      return key[strcspn(key, "= \t")] == '=';
  return false;
}

/* An op's name may end in another's, so of those that end at one space the longest counts. */
char *find_logged(char *text) {
  char *at = strstr(text, "# kiln: ");
  while (at && at > text) {
    if (!isblank((unsigned char)*--at))
      continue;
    for (char *start = at - text > LONGEST_OP ? at - LONGEST_OP : text; start < at; start++)
      if (start + strcspn(start, " \t") == at && starts_problem(start))
        return start;
  }
  return NULL;
}
