/* A cache of choices, of a fixed size. Its owner does the locking. */
#ifndef KILN_RUNTIME_CACHE_H
#define KILN_RUNTIME_CACHE_H

#include "kiln/kiln.h"

enum { KILN_CACHE_SETS = 512, KILN_CACHE_WAYS = 8 };

/* Zeros are an empty cache. In a set, the latest used comes first. */
typedef struct kiln_cache {
  struct kiln_cached *sets[KILN_CACHE_SETS][KILN_CACHE_WAYS];
} kiln_cache;

bool kiln_cache_find(kiln_cache *cache, const kiln_problem *problem, const kiln_options *options,
                     kiln_choice *choice);
/* With no memory for it, the choice is not kept. */
void kiln_cache_add(kiln_cache *cache, const kiln_problem *problem, const kiln_options *options,
                    const kiln_choice *choice);
void kiln_cache_clear(kiln_cache *cache);

#endif
