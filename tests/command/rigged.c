/* Preloaded into the command, this gives instances the times and the faults that a test sets.
 *   RIGGED_TIMES="NAME=US,US,... NAME=US": each timing takes the next, and the last repeats.
 *   RIGGED_IDLE=NAME: the instance writes nothing.
 *   RIGGED_SIGNAL="NUMBER TEXT": raised on planning a problem whose line has the text.
 *   RIGGED_GPUS=COUNT: there seem to be so many. Whichever is opened is named, and is the CPU. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kiln/kiln.h"

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static const char *name_of(const kiln_plan *plan) {
  return kiln_instance_describe(kiln_plan_describe(plan)->instance)->name;
}

kiln_status kiln_plan_named(kiln_device *device, kiln_problem *problem, const kiln_options *options,
                            const char *instance, kiln_plan **plan) {
  const char *order = getenv("RIGGED_SIGNAL");
  char *text = NULL;
  const int number = order ? (int)strtol(order, &text, 10) : 0;
  if (order && strstr(kiln_problem_describe(problem)->line, text + 1))
    raise(number);
  return REAL(kiln_plan_named)(device, problem, options, instance, plan);
}

kiln_status kiln_run(const kiln_plan *plan, const kiln_args *args, void *workspace, void *stream) {
  const char *idle = getenv("RIGGED_IDLE");
  return idle && strcmp(idle, name_of(plan)) == 0 ? KILN_OK
                                                  : REAL(kiln_run)(plan, args, workspace, stream);
}

kiln_status kiln_time(const kiln_plan *plan, const kiln_args *sets, int set_count, void *workspace,
                      int runs, int samples, double *microseconds) {
  (void)sets, (void)set_count, (void)workspace, (void)runs, (void)samples;
  static char *script;
  if (!script)
    script = strdup(getenv("RIGGED_TIMES") ? getenv("RIGGED_TIMES") : "");
  const size_t length = strlen(name_of(plan));
  char *entry = strstr(script, name_of(plan)), *end = NULL;
  while (entry && entry[length] != '=')
    entry = strstr(entry + 1, name_of(plan));
  *microseconds = entry ? strtod(entry + length + 1, &end) : 100;
  if (end && *end == ',')
    memmove(entry + length + 1, end + 1, strlen(end));
  return KILN_OK;
}

kiln_status kiln_device_count(const char *vendor, int *count) {
  const char *gpus = getenv("RIGGED_GPUS");
  *count = gpus && strcmp(vendor, "cuda") == 0 ? (int)strtol(gpus, NULL, 10) : 0;
  return *count > 0 ? KILN_OK : KILN_NO_DEVICE;
}

kiln_status kiln_device_open(const char *name, kiln_device **device) {
  if (getenv("RIGGED_GPUS"))
    fprintf(stderr, "opened %s\n", name);
  return REAL(kiln_device_open)("cpu", device);
}
