#include "check/families.h"

#include <dlfcn.h>
#include <string.h>

/* A pack has a table of its own. The library keeps the pack loaded. */
static const kiln_check *table_of(const kiln_op_info *op) {
  if (!op->pack)
    return kiln_checks;
  void *pack = dlopen(op->pack, RTLD_NOW | RTLD_NOLOAD);
  if (!pack)
    return NULL;
  const kiln_check *table = dlsym(pack, "kiln_checks");
  dlclose(pack);
  return table;
}

outcome check_of(const char *op, const kiln_check **check) {
  const kiln_op_info *info = NULL;
  for (size_t i = 0; (info = kiln_op_at(i)) && strcmp(info->name, op) != 0;)
    i++;
  for (*check = info ? table_of(info) : NULL; *check && (*check)->family; ++*check)
    if (strcmp((*check)->family, info->family) == 0)
      return SUCCEEDED;
  return FAIL(FAILED, "there is no reference for the op %s", op);
}
