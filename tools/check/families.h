/* Finds the reference and the self-test's problems of an op, Kiln's or a pack's. */
#ifndef KILN_TOOLS_FAMILIES_H
#define KILN_TOOLS_FAMILIES_H

#include "kiln/check.h"
#include "status.h"

outcome check_of(const char *op, const kiln_check **check);

#endif
