/* The cost model: how long an instance is expected to take. */
#ifndef KILN_RUNTIME_MODEL_H
#define KILN_RUNTIME_MODEL_H

#include "kiln/algorithm.h"

/* Among a problem's corrected instances, the least estimate before and after correction. It starts
 * as zeros. */
typedef struct kiln_baseline {
  double planner_us, estimate_us;
} kiln_baseline;

/* For a request that the instance supports. An instance with a correction updates the baseline, and
 * one without is scaled by it, so ask about the corrected ones first. */
void kiln_fill_forecast(const kiln_instance *instance, kiln_request request,
                        kiln_baseline *baseline, kiln_forecast *forecast);

#endif
