#include "selftest/trial_cache.h"

#include <string.h>

static void evict(struct slot *slot) {
  if (slot->problem)
    trial_destroy(&slot->on);
  kiln_problem_destroy(slot->problem);
  *slot = (struct slot){0};
}

static struct slot *slot_for(trial_cache *among, const char *line) {
  struct slot *oldest = among->slots;
  for (struct slot *slot = among->slots; slot < among->slots + CACHED_TRIALS; slot++) {
    if (slot->problem && strcmp(slot->on.info->line, line) == 0)
      return slot;
    oldest = slot->last_use < oldest->last_use ? slot : oldest;
  }
  evict(oldest);
  return oldest;
}

outcome trial_cache_get(trial_cache *from, kiln_device *device, const char *line,
                        const trial_data *data, trial **taken) {
  struct slot *slot = slot_for(from, line);
  if (!slot->problem) {
    TRY_KILN(kiln_problem_parse(line, &slot->problem));
    const outcome made = trial_create(device, slot->problem, data, &slot->on);
    if (made != SUCCEEDED) {
      evict(slot);
      return made;
    }
    slot->on.keep_results = true;
  }
  slot->last_use = ++from->uses;
  *taken = &slot->on;
  return SUCCEEDED;
}

void trial_cache_clear(trial_cache *all) {
  for (int i = 0; i < CACHED_TRIALS; i++)
    evict(&all->slots[i]);
}
