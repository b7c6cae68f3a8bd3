#include "choice/cache.h"

#include <stdlib.h>
#include <string.h>

#include "problem/problem.h"

/* All that a choice depends on, but for the text of the problem's key. */
typedef struct query {
  uint64_t hash, max_workspace, time_top, allow_nondeterministic, refuse_slow;
  const kiln_function *function; /* a pack may give its name to another */
} query;

typedef struct kiln_cached {
  query asked;
  const kiln_instance *instance;
  kiln_layer layer;
  int32_t skipped;
  double time_us;
  const char *note; /* it follows the key */
  char key[];
} kiln_cached;

static query query_of(const kiln_problem *problem, const kiln_options *options) {
  return (query){problem->hash,        options->limit_workspace ? options->max_workspace : SIZE_MAX,
                 options->time_top,    options->allow_nondeterministic,
                 options->refuse_slow, problem->function};
}

static kiln_cached **set_of(kiln_cache *cache, const query *asked) {
  const uint64_t mixed = (asked->hash + asked->max_workspace) * 0x9e3779b97f4a7c15;
  return cache->sets[(mixed >> 40) % KILN_CACHE_SETS];
}

/* KILN_CACHE_WAYS if it is not there. */
static int way_of(kiln_cached *const *set, const query *asked, const char *key) {
  for (int way = 0; way < KILN_CACHE_WAYS && set[way]; way++)
    if (memcmp(&set[way]->asked, asked, sizeof *asked) == 0 && strcmp(set[way]->key, key) == 0)
      return way;
  return KILN_CACHE_WAYS;
}

/* Overwrites what is at `way`. */
static void put_first(kiln_cached **set, int way, kiln_cached *entry) {
  for (; way > 0; way--)
    set[way] = set[way - 1];
  set[0] = entry;
}

bool kiln_cache_find(kiln_cache *cache, const kiln_problem *problem, const kiln_options *options,
                     kiln_choice *choice) {
  const query asked = query_of(problem, options);
  kiln_cached **set = set_of(cache, &asked);
  const int way = way_of(set, &asked, problem->key);
  if (way == KILN_CACHE_WAYS)
    return false;
  kiln_cached *entry = set[way];
  put_first(set, way, entry);
  *choice = (kiln_choice){.instance = entry->instance,
                          .layer = entry->layer,
                          .skipped = entry->skipped,
                          .time_us = entry->time_us};
  memcpy(choice->note, entry->note, strlen(entry->note));
  return true;
}

void kiln_cache_add(kiln_cache *cache, const kiln_problem *problem, const kiln_options *options,
                    const kiln_choice *choice) {
  const query asked = query_of(problem, options);
  kiln_cached **set = set_of(cache, &asked);
  if (way_of(set, &asked, problem->key) < KILN_CACHE_WAYS)
    return;
  const size_t key_bytes = strlen(problem->key) + 1, note_bytes = strlen(choice->note) + 1;
  kiln_cached *entry = malloc(sizeof *entry + key_bytes + note_bytes);
  if (!entry)
    return;
  *entry = (kiln_cached){.asked = asked,
                         .instance = choice->instance,
                         .layer = choice->layer,
                         .skipped = choice->skipped,
                         .time_us = choice->time_us};
  memcpy(entry->key, problem->key, key_bytes);
  entry->note = memcpy(entry->key + key_bytes, choice->note, note_bytes);
  free(set[KILN_CACHE_WAYS - 1]);
  put_first(set, KILN_CACHE_WAYS - 1, entry);
}

void kiln_cache_clear(kiln_cache *cache) {
  for (int set = 0; set < KILN_CACHE_SETS; set++) {
    for (int way = 0; way < KILN_CACHE_WAYS; way++) {
      free(cache->sets[set][way]);
      cache->sets[set][way] = NULL;
    }
  }
}
