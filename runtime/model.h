/* The cost model: how long an instance is expected to take. */
#ifndef KILN_RUNTIME_MODEL_H
#define KILN_RUNTIME_MODEL_H

#include "kiln/algorithm.h"

/* In microseconds, for a request that the instance supports. */
double kiln_estimate(const kiln_instance *instance, const kiln_request *request);

#endif
