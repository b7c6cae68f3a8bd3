/* The problems for one instance, made from its own parameters. docs/selftest.md describes them. */
#ifndef KILN_TOOLS_SELFTEST_SUITE_H
#define KILN_TOOLS_SELFTEST_SUITE_H

#include "kiln/check.h"
#include "status.h"

kiln_suite_size suite_size_for(const kiln_device_info *device);
/* The same arguments give the same problems and data. Free it whether or not this succeeds. */
outcome suite_make(const kiln_instance *instance, kiln_suite_size size, uint64_t seed,
                   kiln_suite *made);
void suite_free(kiln_suite *gone);

#endif
