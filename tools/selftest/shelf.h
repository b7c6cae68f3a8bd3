/* The trials of problems that many instances get. The first result is held to the reference, and
 * the later ones are compared with it on the device. */
#ifndef KILN_TOOLS_SHELF_H
#define KILN_TOOLS_SHELF_H

#include "check/trial.h"

/* Instances come in order of name, so those of one type and layout are near each other. */
enum { SHELF_PLACES = 8 };

/* Zeroed, it is empty. */
typedef struct shelf {
  struct place {
    kiln_problem *problem; /* NULL if it is free */
    trial on;
    int64_t last_use;
  } places[SHELF_PLACES];
  int64_t uses;
} shelf;

/* Finds a line's trial, or makes it in place of the least recently used. The device, and a line's
 * data, must be the same in every call. */
outcome shelf_take(shelf *from, kiln_device *device, const char *line, const trial_data *data,
                   trial **taken);
void shelf_clear(shelf *all);

#endif
