/* Times the cost model's favourites against each other. */
#ifndef KILN_RUNTIME_AUTOTUNE_H
#define KILN_RUNTIME_AUTOTUNE_H

#include "kiln/kiln.h"

/* Finds the fastest of options->time_top. Some instance must support the problem. A failure leaves
 * the results as they were. */
kiln_status kiln_autotune(kiln_device *device, kiln_problem *problem, const kiln_options *options,
                          const kiln_instance **winner, double *microseconds);

#endif
