/* Opens a pack's file, unless it is damaged or is for another Kiln. */
#ifndef KILN_RUNTIME_PACKS_FILE_H
#define KILN_RUNTIME_PACKS_FILE_H

#include "kiln/pack.h"

/* `path` has a slash in it. `library` is for dlclose. */
kiln_status kiln_pack_open(const char *path, void **library, const kiln_pack **pack);

#endif
