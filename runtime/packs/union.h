/* Two packs as one. */
#ifndef KILN_RUNTIME_PACKS_UNION_H
#define KILN_RUNTIME_PACKS_UNION_H

#include "kiln/pack.h"

typedef struct kiln_union {
  kiln_pack pack;
  /* What it points to, beside the two packs. */
  const kiln_function **functions;
  const kiln_target **target_list;
  kiln_target *targets;
  kiln_instance *rows;
  kiln_op_row *ops;
} kiln_union;

/* Makes a pack of `old`'s targets, with the ops, functions and rows of both. Those from `added` say
 * that they are from `path`. Call kiln_union_free even if it fails. */
kiln_status kiln_union_make(const kiln_pack *old, const kiln_pack *added, const char *path,
                            kiln_union *both);
void kiln_union_free(kiln_union *both);

#endif
