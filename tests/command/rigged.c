/* Preloaded into the command, this gives instances the times and the faults that a test sets.
 * The NAME of a fault may be *, for all.
 *   RIGGED_TIMES="NAME=US,US,... NAME=US": each timing takes the next, and the last repeats.
 *   RIGGED_IDLE=NAME: the instance writes nothing.
 *   RIGGED_WRONG=NAME: one bit of the instance's first result is flipped.
 *   RIGGED_CRASH=NAME, RIGGED_HANG=NAME, RIGGED_ERROR=NAME: its runs abort, never end, or fail.
 *   RIGGED_ONLY=TEXT: those faults are only in problems whose line has the text.
 *   RIGGED_CHOOSY=NAME: the instance refuses every problem that is not empty.
 *   RIGGED_SIGNAL="NUMBER TEXT": raised on planning a problem whose line has the text.
 *   RIGGED_GPUS=COUNT: there seem to be so many. Whichever is opened is named, and is the CPU. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kiln/kiln.h"

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static const char *name_of(const kiln_plan *plan) {
  return kiln_instance_describe(kiln_plan_describe(plan)->instance)->name;
}

static bool names(const char *variable, const char *instance) {
  const char *value = getenv(variable);
  return value && (strcmp(value, instance) == 0 || strcmp(value, "*") == 0);
}

/* Of the problem that was planned last. */
static bool exempt;
static int result_bytes;

kiln_status kiln_supports(const kiln_device *device, const kiln_problem *problem,
                          const kiln_options *options, const kiln_instance *instance) {
  const bool refuses = names("RIGGED_CHOOSY", kiln_instance_describe(instance)->name) &&
                       kiln_problem_describe(problem)->outputs[0]->elements > 0;
  return refuses ? KILN_UNSUPPORTED : REAL(kiln_supports)(device, problem, options, instance);
}

kiln_status kiln_plan_named(kiln_device *device, kiln_problem *problem, const kiln_options *options,
                            const char *instance, kiln_plan **plan) {
  const char *order = getenv("RIGGED_SIGNAL");
  char *text = NULL;
  const int number = order ? (int)strtol(order, &text, 10) : 0;
  const kiln_problem_info *info = kiln_problem_describe(problem);
  if (order && strstr(info->line, text + 1))
    raise(number);
  const char *only = getenv("RIGGED_ONLY");
  exempt = only && !strstr(info->line, only);
  result_bytes = info->outputs[0]->elements > 0 ? kiln_type_size(info->outputs[0]->type) : 0;
  return REAL(kiln_plan_named)(device, problem, options, instance, plan);
}

kiln_status kiln_run(const kiln_plan *plan, const kiln_args *args, void *workspace, void *stream) {
  const char *name = exempt ? "" : name_of(plan);
  if (names("RIGGED_IDLE", name))
    return KILN_OK;
  if (names("RIGGED_ERROR", name))
    return KILN_DEVICE_ERROR;
  if (names("RIGGED_CRASH", name)) {
    fputs("Memory access fault by GPU node-1\n", stderr);
    abort();
  }
  while (names("RIGGED_HANG", name))
    pause();
  const kiln_status status = REAL(kiln_run)(plan, args, workspace, stream);
  /* The top bit but one: of a float, its exponent's highest. */
  if (names("RIGGED_WRONG", name) && result_bytes > 0)
    ((unsigned char *)args->outputs[0])[result_bytes - 1] ^= 0x40;
  return status;
}

kiln_status kiln_time(const kiln_plan *plan, const kiln_args *sets, int set_count, void *workspace,
                      int runs, int samples, double *microseconds) {
  (void)sets, (void)set_count, (void)workspace, (void)runs, (void)samples;
  static char *script;
  const char *times = getenv("RIGGED_TIMES");
  if (!script)
    script = strdup(times ? times : "");
  const size_t length = strlen(name_of(plan));
  char *entry = strstr(script, name_of(plan)), *end = NULL;
  while (entry && entry[length] != '=')
    entry = strstr(entry + 1, name_of(plan));
  *microseconds = entry ? strtod(entry + length + 1, &end) : 100;
  if (end && *end == ',')
    memmove(entry + length + 1, end + 1, strlen(end + 1) + 1);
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
