/* Choosing in layers: the tuning file, then the cost model or, on request, timing. */
#ifndef KILN_RUNTIME_CHOOSE_H
#define KILN_RUNTIME_CHOOSE_H

#include "kiln/kiln.h"

/* A device's tuning records and its cached choices. */
typedef struct kiln_chooser kiln_chooser;

/* Gives the device its chooser. Trouble with KILN_TUNING's file is noted, and is no failure. */
kiln_status kiln_chooser_open(kiln_device *device);

/* Notes what the options say to no effect. They may be NULL. */
void kiln_note_options(const kiln_options *options, kiln_choice *choice);

#endif
