/* Who supports a problem, and who is expected to be fastest. */
#ifndef KILN_RUNTIME_SELECT_H
#define KILN_RUNTIME_SELECT_H

#include "kiln/algorithm.h"

/* `options` may be NULL. */
kiln_status kiln_check_query(const kiln_device *device, const kiln_problem *problem,
                             const kiln_options *options);

/* `options` may be NULL. The request points into all of the arguments. */
kiln_request kiln_request_for(const kiln_device *device, const kiln_problem *problem,
                              const kiln_options *options, const kiln_instance *instance);

#endif
