#include <stdlib.h>

#include "check/verify.h"
#include "commands/command.h"

typedef struct measurement {
  const char *name;
  size_t rank;
  double estimate_us, time_us;
  char *fault; /* NULL if it was verified */
} measurement;

static outcome measure(trial *data, kiln_problem *problem, measurement *of) {
  /* A CPU's timings are noisier than a GPU's. */
  const double budget_us = kiln_device_describe(data->device)->level ? 100e3 : 5e3;
  kiln_plan *plan = NULL;
  TRY_KILN(kiln_plan_named(data->device, problem, NULL, of->name, &plan));
  outcome result = trial_run(data, plan);
  if (result == SUCCEEDED && verify(data) != SUCCEEDED)
    of->fault = format_text("%s", last_failure());
  result = result == SUCCEEDED ? trial_time(data, plan, budget_us, &of->time_us) : result;
  kiln_plan_destroy(plan);
  return result == SUCCEEDED ? result : FAIL(result, "%s: %s", of->name, last_failure());
}

static int by_time(const void *a, const void *b) {
  const measurement *x = a, *y = b;
  return x->time_us != y->time_us ? (x->time_us > y->time_us ? 1 : -1)
                                  : (x->rank > y->rank) - (x->rank < y->rank);
}

/* In billions a second. */
static double rate_of(double amount, const measurement *of) {
  return of->time_us > 0 ? amount / of->time_us / 1e3 : 0;
}

static void show_json(const trial *data, const char *picked, const measurement *all, size_t count) {
  const double flops = trial_flops(data);
  json_t *instances = json_array();
  for (const measurement *m = all; m < all + count; m++)
    json_array_append_new(instances,
                          json_pack("{s:s, s:f, s:b, s:f, s:o*, s:f, s:s*}", "name", m->name,
                                    "time_us", m->time_us, "verified", !m->fault, "gb_per_s",
                                    rate_of(trial_bytes(data), m), "gflop_per_s",
                                    flops > 0 ? json_real(rate_of(flops, m)) : NULL, "estimate_us",
                                    m->estimate_us, "fault", m->fault));
  print_json(json_pack("{s:s, s:s, s:s, s:o}", "problem", data->info->line, "device",
                       kiln_device_describe(data->device)->name, "picked", picked, "instances",
                       instances));
}

static void show_table(const trial *data, const measurement *all, size_t count) {
  printf("%s\n", data->info->line);
  table rows;
  const double flops = trial_flops(data);
  table_start(&rows, "llrrrl",
              flops > 0 ? " \tINSTANCE\tTIME (us)\tGFLOP/s\tOF BEST\tVERIFIED"
                        : " \tINSTANCE\tTIME (us)\tGB/s\tOF BEST\tVERIFIED");
  for (const measurement *m = all; m < all + count; m++)
    table_add(&rows, "%s\t%s\t%.2f\t%.1f\t%.2f\t%s%s", m->rank == 0 ? "*" : "", m->name, m->time_us,
              rate_of(flops > 0 ? flops : trial_bytes(data), m),
              m->time_us > 0 ? all->time_us / m->time_us : 1, m->fault ? "NO: " : "yes",
              m->fault ? m->fault : "");
  table_finish(&rows);
}

static outcome measure_all(const invocation *call, trial *data, kiln_problem *problem,
                           measurement *all, size_t count) {
  size_t wrong = 0;
  data->keep_results = count > 1;
  for (size_t i = 0; i < count; i++) {
    progress_show((double)i / (double)count, all[i].name);
    TRY(measure(data, problem, &all[i]));
    wrong += all[i].fault != NULL;
  }
  progress_clear();
  const char *picked = all->name;
  qsort(all, count, sizeof *all, by_time);
  if (call->option[OPTION_JSON])
    show_json(data, picked, all, count);
  else
    show_table(data, all, count);
  return wrong == 0 ? SUCCEEDED
                    : FAIL(FAILED, "%zu of %zu instances gave a wrong result", wrong, count);
}

static outcome profile(const invocation *call, kiln_device *device, const job *one) {
  int64_t top = INT64_MAX;
  TRY(option_number(call, OPTION_TOP, 1, &top));
  kiln_candidate *ranked = NULL;
  size_t count = 0;
  outcome result = rank_all(device, one->problem, &ranked, &count);
  if (result == SUCCEEDED && count == 0)
    result = FAIL(BAD_INPUT, "no instance supports the problem: `kiln explain` says why");
  count = count < (uint64_t)top ? count : (size_t)top;
  measurement *all = allocate(count, sizeof *all);
  for (size_t i = 0; i < count && result == SUCCEEDED; i++)
    all[i] = (measurement){.name = kiln_instance_describe(ranked[i].instance)->name,
                           .rank = i,
                           .estimate_us = ranked[i].estimate_us};

  trial data = {0};
  progress_show(0, "making the data");
  result = result == SUCCEEDED ? trial_create(device, one->problem, &one->data, &data) : result;
  result = result == SUCCEEDED ? measure_all(call, &data, one->problem, all, count) : result;
  trial_destroy(&data);
  for (size_t i = 0; i < count; i++)
    free(all[i].fault);
  free(all);
  free(ranked);
  return result;
}

static outcome run(const invocation *call) {
  return each_job(call, profile);
}

const command profile_command = {
    .name = "profile",
    .arguments = "PROBLEM",
    .summary = "Verify and time every supporting instance; * marks the registry's pick",
    .example = "-f workloads/permute_cpu.txt",
    .options = 1 << OPTION_DEVICE | 1 << OPTION_FILE | 1 << OPTION_TOP | 1 << OPTION_SEED,
    .run = run,
};
