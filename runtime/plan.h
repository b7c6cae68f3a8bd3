/* A plan: the launches that solve one problem on one device. It never changes. */
#ifndef KILN_RUNTIME_PLAN_H
#define KILN_RUNTIME_PLAN_H

#include "chain/chain.h"
#include "device.h"
#include "kiln/algorithm.h"

/* One instance's launches. One allocation of just the size needed holds them and their argument. */
typedef struct kiln_planned_pass {
  kiln_pass_info info;
  kiln_problem *problem;
  kiln_request request;
  kiln_wiring wiring;
  int tensor_maps, launch_count;
  size_t args_words;
  uint64_t *args; /* as scheduled, and sparse; each run binds a copy */
  kiln_ready_launch launches[];
} kiln_planned_pass;

struct kiln_plan {
  kiln_plan_info info;
  kiln_device *device;
  kiln_problem *problem;
  kiln_options options;
  kiln_choice choice;
  /* For the slot of each of the caller's tensors, the bytes of alignment that passes rely on. */
  int alignments[KILN_FIRST_TEMPORARY];
  /* The workspace holds the main instance's own, and then the temporaries. */
  size_t main_workspace_bytes, offsets[KILN_MAX_TEMPORARIES];
  const kiln_launch_info **launch_list;
  const kiln_pass_info *pass_list[];
};

static inline const kiln_planned_pass *kiln_pass_at(const kiln_plan *plan, int index) {
  return (const kiln_planned_pass *)plan->pass_list[index];
}

/* Plans an instance that supports the problem, alone or in a chain, and logs nothing. */
kiln_status kiln_plan_make(kiln_device *device, kiln_problem *problem, const kiln_options *options,
                           const kiln_instance *instance, kiln_plan **result);

#endif
