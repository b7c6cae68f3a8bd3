/* How the command speaks of the library's choice of an instance. */
#ifndef KILN_TOOLS_CHOICE_H
#define KILN_TOOLS_CHOICE_H

#include "status.h"

/* The layer that decided: a word for JSON, and a few for people. */
const char *layer_name(const kiln_choice *choice);
const char *layer_phrase(const kiln_choice *choice);
/* Prints its note, such as that of a damaged tuning file, unless the last one was the same. */
void warn_of_choice(const kiln_choice *choice);

#endif
