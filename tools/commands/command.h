/* The subcommands, and the options that main.c reads for them. */
#ifndef KILN_TOOLS_COMMAND_H
#define KILN_TOOLS_COMMAND_H

#include "io/display.h"
#include "io/workload.h"

typedef enum option_id {
  OPTION_DEVICE,
  OPTION_TARGET,
  OPTION_FILE,
  OPTION_INSTANCE,
  OPTION_OUT,
  OPTION_VERIFY,
  OPTION_TIME,
  OPTION_SEED,
  OPTION_TOP,
  OPTION_ALL,
  OPTION_SLICE,
  OPTION_TILE,
  OPTION_BLOCK,
  OPTION_TILE_STEPS,
  OPTION_THREADS,
  OPTION_THREAD,
  OPTION_STEPS,
  OPTION_RAKED,
  OPTION_PACKED,
  OPTION_SVG,
  OPTION_JSON,
  OPTION_HELP,
  OPTION_COUNT
} option_id;

typedef struct invocation {
  const char *option[OPTION_COUNT];   /* the value, "" for a flag, or NULL if it was not given */
  const char *outs[KILN_MAX_OUTPUTS]; /* every --out */
  int out_count;
  char **arguments;
  int argument_count;
} invocation;

typedef struct command {
  const char *name, *arguments, *summary, *example;
  unsigned options; /* a bit for each option_id; all take --json and --help */
  outcome (*run)(const invocation *call);
} command;

extern const command devices_command, list_command, explain_command, run_command, profile_command,
    layout_command;

/* Opens what --target or --device names. */
outcome open_device(const invocation *call, kiln_device **device);
const char *option_name(option_id id);
/* Leaves `value` alone if the option was not given. */
outcome option_number(const invocation *call, option_id id, int64_t least, int64_t *value);

/* The problems of -f or of the arguments, and then the device; `action` gets each problem. */
typedef outcome job_action(const invocation *call, kiln_device *device, const job *one);
outcome each_job(const invocation *call, job_action *action);

/* Every supporting instance, best first. Free the result. */
outcome rank_all(const kiln_device *device, const kiln_problem *problem, kiln_candidate **ranked,
                 size_t *count);

#endif
