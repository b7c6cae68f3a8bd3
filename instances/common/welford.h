/* The path and the names by which packs may still include kiln/kernel/welford.h, in their acc_t. */
#ifndef KILN_COMMON_WELFORD_H
#define KILN_COMMON_WELFORD_H

#include "kiln/kernel/welford.h"

#define welford KILN_WELFORD(acc_t)
#define tally KILN_MOMENTS(acc_t)
#define per_value(count) kiln_per_count((acc_t)(count))
#define welford_merge KILN_REAL_(kiln_welford_merge, (acc_t)0)
#define tally_add KILN_REAL_(kiln_moments_add, (acc_t)0)
#define tally_add_state KILN_REAL_(kiln_moments_add_state, (acc_t)0)
#define tally_centre KILN_REAL_(kiln_moments_centre, (acc_t)0)
#define tally_state KILN_REAL_(kiln_moments_state, (acc_t)0)

#endif
