/* A plan: one instance's launches for one problem on one device. It never changes. */
#ifndef KILN_RUNTIME_PLAN_H
#define KILN_RUNTIME_PLAN_H

#include "device.h"
#include "kiln/algorithm.h"

struct kiln_plan {
  kiln_schedule schedule;
  size_t args_bytes;
  kiln_plan_info info;
  kiln_device *device;
  kiln_problem *problem;
  kiln_options options;
  kiln_choice choice;
  kiln_request request;
  kiln_ready_launch launches[KILN_MAX_LAUNCHES];
  const kiln_launch_info *launch_list[KILN_MAX_LAUNCHES];
};

/* Plans an instance that supports the problem, and logs nothing. */
kiln_status kiln_plan_make(kiln_device *device, kiln_problem *problem, const kiln_options *options,
                           const kiln_instance *instance, kiln_plan **result);

#endif
