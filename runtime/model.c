/* A planner's estimate, times what a small network makes of the traits behind it.
 *
 * Every step is plain arithmetic in a fixed order, so every process gets the same estimate. */
#include "model.h"

#include <math.h>
#include <string.h>

/* Exact at the powers of two, and straight between them. tools/fit/network.py has its twin. */
static inline float rough_log2(float value) {
  int32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return (float)(bits - (127 << 23)) * 0x1p-23F;
}

/* From -1 to 1 over the range that was measured. The network is not trusted beyond that. */
static inline void scale_traits(const kiln_correction *by, const float *traits, float *inputs) {
  for (int i = 0; i < by->trait_count; i++) {
    const float input = (rough_log2(traits[i] + 0.125F) - by->centres[i]) * by->gains[i];
    const float above = input > -1 ? input : -1;
    inputs[i] = above < 1 ? above : 1;
  }
}

typedef float eight __attribute__((vector_size(32), may_alias));

/* Each lane is a unit, so the width changes no result. */
#ifdef __x86_64__
#define WIDEST __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST
#endif

/* `weights` has the biases, and then a row for each input. */
__attribute__((always_inline)) static inline void apply(const float *weights, const float *inputs,
                                                        int count, float *units, int width) {
  const eight *row = (const eight *)weights;
  eight sums[KILN_FIRST_UNITS / 8];
#pragma GCC unroll 8
  for (int u = 0; u < width / 8; u++)
    sums[u] = *row++;
  for (int i = 0; i < count; i++) {
#pragma GCC unroll 8
    for (int u = 0; u < width / 8; u++)
      sums[u] += inputs[i] * *row++;
  }
  memcpy(units, sums, (size_t)width * sizeof *units);
  for (int u = 0; u < width; u++)
    units[u] = units[u] > 0 ? units[u] : 0;
}

WIDEST static double factor_of(const kiln_correction *correction, const kiln_forecast *forecast) {
  float inputs[KILN_MAX_TRAITS], first[KILN_FIRST_UNITS], second[KILN_SECOND_UNITS];
  scale_traits(correction, forecast->traits, inputs);
  apply((const float *)correction->first, inputs, correction->trait_count, first, KILN_FIRST_UNITS);
  apply((const float *)correction->second, first, KILN_FIRST_UNITS, second, KILN_SECOND_UNITS);
  float doublings = correction->last[0];
  for (int u = 0; u < KILN_SECOND_UNITS; u++)
    doublings += second[u] * correction->last[1 + u];
  return exp2f(doublings < -4 ? -4 : doublings > 4 ? 4 : doublings);
}

/* Planners err alike on one problem, so a raw estimate is comparable only with other raw ones. With
 * this factor it leads just when it beats them all by the margin. tools/fit/score.py has its twin.
 */
static double factor_from(const kiln_baseline *baseline) {
  const double margin = 1.05;
  return baseline->planner_us > 0 ? margin * baseline->estimate_us / baseline->planner_us : 1;
}

void kiln_fill_forecast(const kiln_instance *instance, kiln_request request,
                        kiln_baseline *baseline, kiln_forecast *forecast) {
  request.forecast = forecast;
  forecast->trait_count = 0;
  forecast->planner_us = instance->algorithm->planner->cost(&request);
  kiln_trait(&request, "planner_us", forecast->planner_us);
  /* A correction for other traits than the planner now has would mean nothing. */
  const kiln_correction *correction = instance->correction;
  forecast->corrected = correction && correction->trait_count == forecast->trait_count;
  if (!forecast->corrected) {
    forecast->estimate_us = forecast->planner_us * (correction ? 1 : factor_from(baseline));
    return;
  }
  forecast->estimate_us = forecast->planner_us * factor_of(correction, forecast);
  const bool first = baseline->planner_us == 0;
  if (first || forecast->planner_us < baseline->planner_us)
    baseline->planner_us = forecast->planner_us;
  if (first || forecast->estimate_us < baseline->estimate_us)
    baseline->estimate_us = forecast->estimate_us;
}
