/* Who takes a problem directly, with no pass around it, and who is expected to be fastest.
 * Everywhere, `options` may be NULL. */
#ifndef KILN_RUNTIME_SELECT_H
#define KILN_RUNTIME_SELECT_H

#include "kiln/algorithm.h"

kiln_status kiln_check_query(const kiln_device *device, const kiln_problem *problem,
                             const kiln_options *options);

/* The request points into all of the arguments. */
kiln_request kiln_request_for(const kiln_device *device, const kiln_problem *problem,
                              const kiln_options *options, const kiln_instance *instance);

/* Of the problem's own op, or of its equivalent. */
bool kiln_is_of_op(const kiln_problem *problem, const kiln_instance *instance);
/* Whether it would be a general main loop on a large product. The instance supports the request. */
bool kiln_is_slow(const kiln_problem *problem, const kiln_instance *instance,
                  const kiln_request *request);

bool kiln_supports_directly(const kiln_device *device, const kiln_problem *problem,
                            const kiln_options *options, const kiln_instance *instance,
                            kiln_why *why);
/* Counts the supporting instances that are not general, and stops at `enough`. */
size_t kiln_count_tuned(const kiln_device *device, const kiln_problem *problem,
                        const kiln_options *options, size_t enough);
/* As kiln_rank, and returns the count. */
size_t kiln_rank_directly(const kiln_device *device, const kiln_problem *problem,
                          const kiln_options *options, kiln_candidate *sorted, size_t capacity);
/* For an instance that supports the problem. */
void kiln_forecast_directly(const kiln_device *device, const kiln_problem *problem,
                            const kiln_options *options, const kiln_instance *instance,
                            kiln_forecast *forecast);

/* Keeps the best `capacity` in order. `used` have been offered before. */
void kiln_insert_candidate(kiln_candidate *sorted, size_t used, size_t capacity,
                           kiln_candidate candidate);

#endif
