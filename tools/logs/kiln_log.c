#include "logs/kiln_log.h"

#include <string.h>

#include "kiln/kiln.h"

enum { MOST_OPS = 64 };

/* The registry's ops, and then NULL. Every target has them all. */
static const char *const *all_ops(void) {
  static const char *ops[MOST_OPS + 1];
  if (ops[0])
    return ops;
  const char *target = kiln_target_at(0);
  for (size_t i = 0; kiln_instance_at(target, i); i++) {
    const char *op = kiln_instance_describe(kiln_instance_at(target, i))->op;
    int at = 0;
    while (ops[at] && strcmp(ops[at], op) != 0)
      at++;
    ops[at] = at < MOST_OPS ? op : NULL;
  }
  return ops;
}

bool starts_problem(const char *text) {
  for (const char *const *op = all_ops(); *op; op++) {
    if (strncmp(text, *op, strlen(*op)) != 0)
      continue;
    const char *rest = text + strlen(*op), *key = rest + strspn(rest, " \t");
    if (key > rest && key[strcspn(key, "= \t")] == '=')
      return true;
  }
  return false;
}

char *find_logged(char *text) {
  char *at = strstr(text, "# kiln: ");
  while (at && at > text)
    if (starts_problem(--at))
      return at;
  return NULL;
}
