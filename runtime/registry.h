/* Looking things up in the built catalogue. */
#ifndef KILN_RUNTIME_REGISTRY_H
#define KILN_RUNTIME_REGISTRY_H

#include "kiln/pack.h"

/* NULL if it was not built. */
const kiln_target *kiln_target_named(const char *name);
/* Fails with the flag that would build it. */
kiln_status kiln_target_find(const char *name, const kiln_target **target);
/* `key` is how the problem names its function, and `name` may be NULL. */
kiln_status kiln_function_find(const char *key, const char *name, const kiln_function **function);

#endif
