#include "selftest/shelf.h"

#include <string.h>

static void vacate(struct place *place) {
  if (place->problem)
    trial_destroy(&place->on);
  kiln_problem_destroy(place->problem);
  *place = (struct place){0};
}

static struct place *place_for(shelf *among, const char *line) {
  struct place *oldest = among->places;
  for (struct place *place = among->places; place < among->places + SHELF_PLACES; place++) {
    if (place->problem && strcmp(place->on.info->line, line) == 0)
      return place;
    oldest = place->last_use < oldest->last_use ? place : oldest;
  }
  vacate(oldest);
  return oldest;
}

outcome shelf_take(shelf *from, kiln_device *device, const char *line, const trial_data *data,
                   trial **taken) {
  struct place *place = place_for(from, line);
  if (!place->problem) {
    TRY_KILN(kiln_problem_parse(line, &place->problem));
    const outcome made = trial_create(device, place->problem, data, &place->on);
    if (made != SUCCEEDED) {
      vacate(place);
      return made;
    }
    place->on.keep_results = true;
  }
  place->last_use = ++from->uses;
  *taken = &place->on;
  return SUCCEEDED;
}

void shelf_clear(shelf *all) {
  for (int i = 0; i < SHELF_PLACES; i++)
    vacate(&all->places[i]);
}
