/* Looking things up in the catalogue: the built-in pack, and those loaded since. */
#ifndef KILN_RUNTIME_REGISTRY_H
#define KILN_RUNTIME_REGISTRY_H

#include "kiln/pack.h"

const kiln_pack *kiln_catalogue(void);
void kiln_catalogue_replace(const kiln_pack *pack);

/* Each gives NULL for a name that the pack lacks. */
const kiln_target *kiln_pack_target(const kiln_pack *pack, const char *name);
const kiln_function *kiln_pack_function(const kiln_pack *pack, const char *name);
const kiln_op_row *kiln_pack_op(const kiln_pack *pack, const char *name);

/* NULL if it was not built. */
const kiln_target *kiln_target_named(const char *name);
/* Fails with the flag that would build it. */
kiln_status kiln_target_find(const char *name, const kiln_target **target);
kiln_status kiln_op_find(const char *name, const kiln_op_row **op);

/* Until it pins NULL, this thread finds the function under its name, even if a pack has replaced
 * it. */
void kiln_function_pin(const kiln_function *function);

#endif
