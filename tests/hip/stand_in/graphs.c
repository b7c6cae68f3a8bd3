/* Graphs that are one chain of launches. A node is its item in the graph's list. */
#include "hip/stand_in/internal.h"

struct hipGraphExec {
  object base;
  work_list launches;
};

hipError_t hipGraphCreate(hipGraph_t *graph, unsigned flags) {
  ENTER();
  RULE(flags == 0, hipErrorInvalidValue, "the flags are not 0");
  *graph = object_create(GRAPH, sizeof **graph);
  return hipSuccess;
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t *node, hipGraph_t graph,
                                 const hipGraphNode_t *dependencies, size_t count,
                                 const hipKernelNodeParams *launch) {
  ENTER();
  PASS_ON(check_live(graph, GRAPH));
  if (!release.graphs_take_modules) {
    set_error(hipErrorInvalidDeviceFunction, "this release takes no module's kernel as a node");
    return hipErrorInvalidDeviceFunction;
  }
  hipGraphNode_t last = (hipGraphNode_t)graph->launches.last;
  RULE(last ? count == 1 && dependencies[0] == last : count == 0, hipErrorInvalidValue,
       "the node does not follow the one before it, so the two would race");
  PASS_ON(add_launch(&graph->launches, launch));
  *node = (hipGraphNode_t)graph->launches.last;
  return hipSuccess;
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  ENTER_REGARDLESS();
  PASS_ON(check_live(graph, GRAPH));
  work_clear(&graph->launches);
  object_destroy(graph);
  return planned;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *replay, hipGraph_t graph,
                                        unsigned long long flags) {
  ENTER();
  PASS_ON(check_live(graph, GRAPH));
  RULE(flags == 0, hipErrorInvalidValue, "the flags are not 0");
  *replay = object_create(REPLAY, sizeof **replay);
  work_append_copies(&(*replay)->launches, &graph->launches);
  return hipSuccess;
}

hipError_t hipGraphLaunch(hipGraphExec_t replay, hipStream_t stream) {
  ENTER();
  work_list *queue = NULL;
  PASS_ON(check_here(replay, REPLAY));
  PASS_ON(queue_of(stream, &queue));
  for (const work *launch = replay->launches.first; launch; launch = launch->next)
    PASS_ON(check_function(launch->function));
  work_append_copies(queue, &replay->launches);
  return hipSuccess;
}

hipError_t hipGraphExecDestroy(hipGraphExec_t replay) {
  ENTER_REGARDLESS();
  PASS_ON(check_live(replay, REPLAY));
  work_clear(&replay->launches);
  object_destroy(replay);
  return planned;
}
