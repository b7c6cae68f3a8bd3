/* Grouped GEMM's problems, which GEMM's folder makes. */
#include "gemm/check/scaled_problems.h"

static const kiln_maker makers[] = {
    {"hopper", make_scaled, 5},     {"hopper_weights", make_scaled, 5},
    {"matrix", make_scaled, 5},     {"cpu_packed", make_scaled, 5},
    {"cpu_skinny", make_scaled, 5}, {"cpu_weights", make_scaled, 5},
    {NULL, make_scaled, 1}};

const kiln_problems grouped_gemm_problems = {makers, NULL};
