/* The subcommands, and the options that main.c reads for them. */
#ifndef KILN_TOOLS_COMMAND_H
#define KILN_TOOLS_COMMAND_H

#include "io/display.h"
#include "io/workload.h"

typedef enum option_id {
  OPTION_DEVICE,
  OPTION_TARGET,
  OPTION_FILE,
  OPTION_OUTPUT,
  OPTION_RETUNE,
  OPTION_INSTANCE,
  OPTION_TIME_TOP,
  OPTION_NONDETERMINISTIC,
  OPTION_OUT,
  OPTION_VERIFY,
  OPTION_TIME,
  OPTION_SEED,
  OPTION_DATA,
  OPTION_TOP,
  OPTION_SKIP_ESTIMATE,
  OPTION_SKIP_SLOW,
  OPTION_NO_VERIFY,
  OPTION_BUDGET,
  OPTION_ROUNDS,
  OPTION_SHARD,
  OPTION_TIMEOUT,
  OPTION_CSV,
  OPTION_HTML,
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
  OPTION_PACK, /* every command takes these last three */
  OPTION_JSON,
  OPTION_HELP,
  OPTION_COUNT
} option_id;

#define TAKES(name) (UINT64_C(1) << OPTION_##name)

typedef struct invocation {
  const char *option[OPTION_COUNT];   /* the value, "" for a flag, or NULL if it was not given */
  const char *outs[KILN_MAX_OUTPUTS]; /* every --out */
  int out_count;
  char **arguments;
  int argument_count;
} invocation;

typedef struct option_help {
  option_id id;
  const char *text;
} option_help;

typedef struct command {
  const char *name, *arguments, *summary, *example;
  uint64_t options; /* TAKES of each */
  /* NULL, or what replaces the usual help of some options. It ends in a NULL text. */
  const option_help *own_help;
  outcome (*run)(const invocation *call);
} command;

extern const command devices_command, list_command, explain_command, run_command, profile_command,
    tune_command, suggest_command, merge_command, workload_command, report_command, layout_command,
    selftest_command;

/* A problem's line, to show in a message. */
const char *example_of(const kiln_op_info *op);
/* Opens what --target or --device names. */
outcome open_device(const invocation *call, kiln_device **device);
/* How the library is to choose an instance. */
outcome read_choice_options(const invocation *call, kiln_options *options);
const char *option_name(option_id id);
/* Leaves `value` alone if the option was not given. */
outcome option_number(const invocation *call, option_id id, int64_t least, int64_t *value);
/* Likewise. A ratio is 1 or more, or 0 for "never". */
outcome option_ratio(const invocation *call, option_id id, double *value);

/* The problems of -f or of the arguments. Free the workload whether or not this succeeds. */
outcome read_jobs(const invocation *call, bool distinct, workload *work);
/* Prints the latest failure as this problem's. */
void warn_failed(const job *one);
/* Reads the problems and then opens the device; `action` gets each problem. */
typedef outcome job_action(const invocation *call, kiln_device *device, const job *one);
outcome each_job(const invocation *call, job_action *action);

#endif
