/* The cost model: how long an instance is expected to take. */
#ifndef KILN_RUNTIME_MODEL_H
#define KILN_RUNTIME_MODEL_H

#include "kiln/algorithm.h"

/* For a request that the instance supports. It leaves the unused traits as they were. */
void kiln_fill_forecast(const kiln_instance *instance, kiln_request request,
                        kiln_forecast *forecast);

#endif
