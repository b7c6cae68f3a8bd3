/* The fastest of many noisy timings is partly the luckiest. So the leaders are timed afresh, by
 * turns, and the one that the registry ranks highest wins unless another clearly beats it. */
#ifndef KILN_TOOLS_RETIME_H
#define KILN_TOOLS_RETIME_H

#include "measure/benchmark.h"

enum { MOST_ROUNDS = 99 };

/* The candidates are in order of time, and the first was timed. The leaders' times become their
 * medians over the rounds. `winner` gets a rank. */
outcome retime_leaders(benchmark *of, kiln_timer *timer, double budget_us, int rounds,
                       size_t *winner);

#endif
