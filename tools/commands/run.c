#include <string.h>
#include <time.h>
#include <unistd.h>

#include "check/verify.h"
#include "commands/command.h"
#include "io/choice.h"

static const double timing_budget_us = 300e3;

/* Which output "NAME=FILE" means. */
static outcome find_output(const kiln_problem_info *info, const char *out, int *output) {
  const size_t length = strcspn(out, "=");
  if (out[length] == '\0' || out[length + 1] == '\0')
    return FAIL(BAD_INPUT, "--out %s: expected NAME=FILE.npy, as in %s=result.npy", out,
                info->outputs[0]->name);
  for (*output = 0; *output < info->output_count; ++*output)
    if (strlen(info->outputs[*output]->name) == length &&
        strncmp(info->outputs[*output]->name, out, length) == 0)
      return SUCCEEDED;
  return FAIL(BAD_INPUT, "--out %s: the problem has no output \"%.*s\" (its first is %s)", out,
              (int)length, out, info->outputs[0]->name);
}

static outcome save_outputs(const invocation *call, trial *data) {
  for (int i = 0; i < call->out_count; i++) {
    int o = 0;
    TRY(find_output(data->info, call->outs[i], &o));
    buffer *memory = data->outputs[o];
    TRY(buffer_fetch(data->device, memory));
    TRY(npy_write(strchr(call->outs[i], '=') + 1, data->info->outputs[o],
                  first_element(memory, memory->after)));
  }
  return SUCCEEDED;
}

/* `time_us` is 0 if it was not timed. */
static void show(const invocation *call, const trial *data, const kiln_plan *plan, bool right,
                 double time_us) {
  const kiln_device_info *device = kiln_device_describe(data->device);
  const char *instance = kiln_instance_describe(kiln_plan_describe(plan)->instance)->name;
  const double rate = time_us > 0 ? problem_bytes(data->problem) / time_us / 1e3 : 0;
  if (call->option[OPTION_JSON]) {
    print_json(json_pack(
        "{s:s, s:s, s:s, s:s, s:o*, s:o*, s:o*}", "problem", data->info->line, "instance", instance,
        "layer", layer_name(kiln_plan_describe(plan)->choice), "device", device->name, "verified",
        call->option[OPTION_VERIFY] ? json_boolean(right) : NULL, "time_us",
        time_us > 0 ? json_real(time_us) : NULL, "gb_per_s", time_us > 0 ? json_real(rate) : NULL));
    return;
  }
  printf("problem   %s\ndevice    %s: %s\ninstance  %s\n", data->info->line, device->name,
         device->model, instance);
  if (call->option[OPTION_VERIFY])
    printf("verified  %s\n", right ? "yes" : "NO");
  if (time_us > 0)
    printf("time      %.1f us, %.1f GB/s", time_us, rate);
  if (time_us > 0 && problem_flops(data->problem) > 0)
    printf(", %.1f GFLOP/s", problem_flops(data->problem) / time_us / 1e3);
  if (time_us > 0)
    putchar('\n');
}

static outcome time_plan(kiln_device *device, const job *one, const kiln_plan *plan,
                         double *time_us) {
  kiln_timer *timer = NULL;
  kiln_status status = kiln_timer_create(device, one->problem, one->data.seed, &timer);
  status = status == KILN_OK ? kiln_timer_once(timer, plan, time_us) : status;
  if (status == KILN_OK && *time_us < timing_budget_us)
    status = kiln_timer_measure(timer, plan, *time_us, timing_budget_us, time_us);
  kiln_timer_destroy(timer);
  return from_kiln(status);
}

static time_t last_sign_of_life;

/* A quick verification shows nothing. A log, which has no terminal for a bar, gets lines. */
static void show_verifying(double fraction, const char *output) {
  const bool bar = isatty(STDERR_FILENO);
  if (time(NULL) - last_sign_of_life < (bar ? 2 : 10))
    return;
  last_sign_of_life = time(NULL);
  char label[96];
  snprintf(label, sizeof label, "verifying %s", output);
  if (bar)
    progress_show(fraction, label);
  else
    fprintf(stderr, "%s: %.0f%%\n", label, 100 * fraction);
}

static outcome verify_aloud(trial *data) {
  last_sign_of_life = time(NULL);
  data->progress = show_verifying;
  const outcome verdict = verify(data);
  progress_clear();
  return verdict;
}

static outcome run_plan(const invocation *call, const job *one, const kiln_plan *plan,
                        trial *data) {
  TRY(trial_run(data, plan));
  TRY(save_outputs(call, data));
  const outcome verdict = call->option[OPTION_VERIFY] ? verify_aloud(data) : SUCCEEDED;
  double time_us = 0;
  if (call->option[OPTION_TIME] && verdict == SUCCEEDED)
    TRY(time_plan(data->device, one, plan, &time_us));
  show(call, data, plan, verdict == SUCCEEDED, time_us);
  return verdict;
}

static outcome run_job(const invocation *call, kiln_device *device, const job *one) {
  for (int i = 0, output = 0; i < call->out_count; i++)
    TRY(find_output(kiln_problem_describe(one->problem), call->outs[i], &output));
  const char *name = call->option[OPTION_INSTANCE];
  kiln_options options;
  TRY(read_choice_options(call, &options));
  kiln_plan *plan = NULL;
  TRY_KILN(name ? kiln_plan_named(device, one->problem, &options, name, &plan)
                : kiln_plan_best(device, one->problem, &options, &plan));
  warn_of_choice(kiln_plan_describe(plan)->choice);
  trial data;
  outcome result = trial_create(device, one->problem, &one->data, &data);
  result = result == SUCCEEDED ? run_plan(call, one, plan, &data) : result;
  trial_destroy(&data);
  kiln_plan_destroy(plan);
  return result;
}

static outcome run(const invocation *call) {
  if (call->option[OPTION_FILE] && call->out_count > 0)
    return FAIL(BAD_INPUT, "--out takes one problem, not -f FILE");
  if (call->option[OPTION_INSTANCE] && call->option[OPTION_TIME_TOP])
    return FAIL(BAD_INPUT, "give --instance or --time-top, not both");
  return each_job(call, run_job);
}

const command run_command = {
    .name = "run",
    .arguments = "PROBLEM",
    .summary = "Run a problem once, on random values or on .npy files",
    .example = "-f problems.txt --verify --time",
    .options = TAKES(DEVICE) | TAKES(FILE) | TAKES(INSTANCE) | TAKES(OUT) | TAKES(VERIFY) |
               TAKES(TIME) | TAKES(SEED) | TAKES(DATA) | TAKES(TIME_TOP) | TAKES(NONDETERMINISTIC),
    .run = run,
};
