#include "model.h"

double kiln_estimate(const kiln_device *device, const kiln_instance *instance,
                     const kiln_request *request) {
  (void)device;
  return instance->algorithm->planner->cost(request);
}
