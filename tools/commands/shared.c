/* The steps that several subcommands take. */
#include <string.h>

#include "commands/command.h"

const char *example_of(const kiln_op_info *op) {
  return op->examples[0] ? op->examples[0] : op->name;
}

outcome open_device(const invocation *call, kiln_device **device) {
  const char *target = call->option[OPTION_TARGET], *name = call->option[OPTION_DEVICE];
  if (target && name)
    return FAIL(BAD_INPUT, "give --target or --device, not both");
  return from_kiln(target ? kiln_device_open_target(target, device)
                          : kiln_device_open(name ? name : "auto", device));
}

outcome read_choice_options(const invocation *call, kiln_options *options) {
  int64_t top = 0;
  TRY(option_number(call, OPTION_TIME_TOP, 1, &top));
  *options = (kiln_options){.time_top = (uint64_t)top,
                            .allow_nondeterministic = call->option[OPTION_NONDETERMINISTIC]};
  return SUCCEEDED;
}

static outcome read_data_kind(const char *text, kiln_data_kind *kind) {
  for (*kind = KILN_DATA_RANDOM; text && strcmp(text, data_kind_names[*kind]) != 0; ++*kind)
    if (*kind == KILN_DATA_KINDS - 1)
      return FAIL(BAD_INPUT, "--data %s: expected random, integers, positive or bits", text);
  return SUCCEEDED;
}

outcome read_jobs(const invocation *call, bool distinct, workload *work) {
  const char *file = call->option[OPTION_FILE];
  int64_t seed = 0;
  kiln_data_kind kind = KILN_DATA_RANDOM;
  TRY(option_number(call, OPTION_SEED, 0, &seed));
  TRY(read_data_kind(call->option[OPTION_DATA], &kind));
  if (file && call->argument_count > 0)
    return FAIL(BAD_INPUT, "give a problem or -f FILE, not both");
  if (!file && call->argument_count == 0)
    return FAIL(BAD_INPUT, "expected a problem, such as: %s", example_of(kiln_op_at(0)));
  TRY(file ? workload_read(file, distinct, work)
           : workload_of_one(call->arguments, call->argument_count, work));
  work->seed = (uint64_t)seed;
  work->kind = kind;
  return SUCCEEDED;
}

void warn_failed(const job *one) {
  fprintf(stderr, "kiln: %s: %s\n", kiln_problem_describe(one->problem)->line, last_failure());
}

outcome each_job(const invocation *call, job_action *action) {
  workload work = {0};
  kiln_device *device = NULL;
  outcome result = read_jobs(call, false, &work);
  result = result == SUCCEEDED ? open_device(call, &device) : result;
  /* One problem's failure does not cost the others their turn. */
  int failures = 0;
  for (int i = 0; i < work.count && result == SUCCEEDED; i++) {
    if (i > 0 && !call->option[OPTION_JSON])
      putchar('\n');
    const job *one = NULL;
    result = workload_job(&work, i, &one);
    result = result == SUCCEEDED ? action(call, device, one) : result;
    fflush(stdout);
    if (result == FAILED && one && work.count > 1) {
      warn_failed(one);
      failures++;
      result = SUCCEEDED;
    }
  }
  if (failures > 0 && result == SUCCEEDED)
    result = FAIL(FAILED, "%d of %d problems failed", failures, work.count);
  result = result == SUCCEEDED ? workload_verdict(&work) : result;
  kiln_device_close(device);
  workload_free(&work);
  return result;
}
