/* What the build asks of each planner, so that a mistake in one is no crash at run time. */
#ifndef KILN_COMMON_PROBE_H
#define KILN_COMMON_PROBE_H

#include "kiln/algorithm.h"
#include "kiln/ops/elementwise.h"

/* Prints the sizes of its argument for the audit, and whatever is wrong with it. */
static inline bool kiln_probe(const char *path, const char *symbol, const kiln_planner *planner) {
  const char *missing = !planner->supports     ? "supports"
                        : !planner->cost       ? "cost"
                        : !planner->schedule   ? "schedule"
                        : !planner->bind       ? "bind"
                        : !planner->args_bytes ? "args_bytes"
                                               : NULL;
  const size_t most = planner->args_bytes + KILN_ELEMENTWISE_TENSORS * planner->tensor_bytes;
  if (missing)
    fprintf(stderr, "%s/plan.c: error: its planner has no .%s\n", path, missing);
  else if (most > KILN_MAX_ARGS_BYTES)
    fprintf(stderr, "%s/plan.c: error: its argument of %zu bytes passes the limit of %d\n", path,
            most, KILN_MAX_ARGS_BYTES);
  printf("%s = {args_bytes = %zu, tensor_bytes = %zu},\n", symbol, planner->args_bytes,
         planner->tensor_bytes);
  return !missing && most <= KILN_MAX_ARGS_BYTES;
}

#endif
