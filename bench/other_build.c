/* Runs the pick of another build's library, in the same process. Each call gives NULL or an error.
 */
#include <dlfcn.h>
#include <string.h>

#include "kiln/kiln.h"

static void *library;
static kiln_device *device;
static __typeof__(kiln_run) *run;

#define OTHER(function) ((__typeof__(function) *)dlsym(library, #function))

const char *other_plan(const char *path, const char *device_name, const char *line,
                       kiln_plan **plan, size_t *workspace_bytes) {
  /* Its own functions must not resolve to those of the library that is already loaded. */
  library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  if (!library)
    return dlerror();
  run = OTHER(kiln_run);
  kiln_problem *problem = NULL;
  kiln_candidate best = {0};
  size_t count = 0;
  if ((!device && OTHER(kiln_device_open)(device_name, &device) != KILN_OK) ||
      OTHER(kiln_problem_parse)(line, &problem) != KILN_OK ||
      OTHER(kiln_rank)(device, problem, NULL, &best, 1, &count) != KILN_OK)
    return OTHER(kiln_last_error)();
  if (count == 0)
    return "no instance supports the problem";
  const char *name = OTHER(kiln_instance_describe)(best.instance)->name;
  if (OTHER(kiln_plan_named)(device, problem, NULL, name, plan) != KILN_OK)
    return OTHER(kiln_last_error)();
  *workspace_bytes = OTHER(kiln_plan_describe)(*plan)->workspace_bytes;
  return NULL;
}

/* The outputs' addresses follow the inputs'. */
const char *other_run(const kiln_plan *plan, void *const *addresses, int inputs, int outputs,
                      void *workspace, void *stream) {
  kiln_args args = {0};
  memcpy((void *)args.inputs, (const void *)addresses, sizeof *addresses * (size_t)inputs);
  memcpy((void *)args.outputs, (const void *)(addresses + inputs),
         sizeof *addresses * (size_t)outputs);
  return run(plan, &args, workspace, stream) == KILN_OK ? NULL : OTHER(kiln_last_error)();
}
