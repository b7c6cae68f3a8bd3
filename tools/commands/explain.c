#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "io/choice.h"
#include "measure/benchmark.h"

typedef struct explanation {
  const kiln_device *device;
  const kiln_problem *problem;
  const kiln_plan_info *picked;
  kiln_candidate *ranked;
  size_t count;
} explanation;

/* The problem's own op, or one that can stand in for it, as GEMM does for a pointwise convolution.
 */
static bool is_in_play(const explanation *of, const char *op) {
  for (size_t i = 0; i < of->count; i++)
    if (strcmp(kiln_instance_describe(of->ranked[i].instance)->op, op) == 0)
      return true;
  return strcmp(kiln_problem_describe(of->problem)->op, op) == 0;
}

/* The next instance in play that refuses the problem. The reason is the library's last error. */
static const kiln_instance_info *next_refusal(const explanation *of, size_t *index) {
  const char *target = kiln_device_describe(of->device)->target;
  while (kiln_instance_at(target, *index)) {
    const kiln_instance *instance = kiln_instance_at(target, (*index)++);
    const kiln_instance_info *info = kiln_instance_describe(instance);
    if (is_in_play(of, info->op) &&
        kiln_supports(of->device, of->problem, NULL, instance) != KILN_OK)
      return info;
  }
  return NULL;
}

static const char *name_of(const kiln_instance *instance) {
  return kiln_instance_describe(instance)->name;
}

static void show_json(const explanation *of) {
  json_t *instances = json_array(), *launches = json_array();
  for (size_t i = 0; i < of->count; i++)
    json_array_append_new(instances,
                          json_pack("{s:s, s:b, s:s, s:f}", "name", name_of(of->ranked[i].instance),
                                    "supported", true, "reason", "", "estimate_us",
                                    of->ranked[i].estimate_us));
  size_t index = 0;
  for (const kiln_instance_info *info = next_refusal(of, &index); info;
       info = next_refusal(of, &index))
    json_array_append_new(instances, json_pack("{s:s, s:b, s:s}", "name", info->name, "supported",
                                               false, "reason", kiln_last_error()));
  for (int i = 0; i < of->picked->launch_count; i++) {
    const kiln_launch_info *launch = of->picked->launches[i];
    json_array_append_new(launches, json_pack("{s:s, s:I, s:I}", "kernel", launch->kernel, "blocks",
                                              (json_int_t)launch->blocks, "threads_per_block",
                                              (json_int_t)launch->threads_per_block));
  }
  const kiln_choice *choice = of->picked->choice;
  print_json(json_pack(
      "{s:s, s:s, s:s, s:s, s:f, s:i, s:o, s:I, s:o, s:o}", "problem",
      kiln_problem_describe(of->problem)->line, "target", kiln_device_describe(of->device)->target,
      "picked", name_of(of->picked->instance), "layer", layer_name(choice), "time_us",
      choice->time_us, "skipped_records", choice->skipped, "note", json_text(choice->note),
      "workspace_bytes", (json_int_t)of->picked->workspace_bytes, "launches", launches, "instances",
      instances));
}

static void show_refusals(const explanation *of, bool all) {
  const char *function = kiln_problem_describe(of->problem)->function;
  table rows;
  table_start(&rows, "ll", "\nREFUSED\tWHY");
  size_t index = 0, hidden = 0;
  for (const kiln_instance_info *info = next_refusal(of, &index); info;
       info = next_refusal(of, &index)) {
    if (all || strcmp(info->function, function ? function : "") == 0)
      table_add(&rows, "%s\t%s", info->name, kiln_last_error());
    else
      hidden++;
  }
  table_finish(&rows);
  if (hidden > 0)
    printf("and %zu instances of other functions (--all shows them)\n", hidden);
}

static void show_tables(const explanation *of, bool all) {
  const kiln_device_info *device = kiln_device_describe(of->device);
  printf("problem  %s\ndevice   %s: %s\npicked   %s\n", kiln_problem_describe(of->problem)->line,
         device->name, device->model, name_of(of->picked->instance));
  const kiln_choice *choice = of->picked->choice;
  printf("layer    %s: %.2f us\n", layer_phrase(choice), choice->time_us);
  if (*choice->note)
    printf("note     %s\n", choice->note);
  for (int i = 0; i < of->picked->launch_count; i++) {
    const kiln_launch_info *launch = of->picked->launches[i];
    printf("launch   %s: %" PRIu32 " x %" PRIu32 " threads\n", launch->kernel, launch->blocks,
           launch->threads_per_block);
  }
  table rows;
  table_start(&rows, "lr", "\nSUPPORTED\tESTIMATE (us)");
  for (size_t i = 0; i < of->count; i++)
    table_add(&rows, "%s\t%.2f", name_of(of->ranked[i].instance), of->ranked[i].estimate_us);
  table_finish(&rows);
  show_refusals(of, all);
}

static outcome explain(const invocation *call, kiln_device *device, const job *one) {
  kiln_options options;
  TRY(read_choice_options(call, &options));
  kiln_plan *plan = NULL;
  TRY_KILN(kiln_plan_best(device, one->problem, &options, &plan));
  explanation found = {
      .device = device, .problem = one->problem, .picked = kiln_plan_describe(plan)};
  const outcome result = rank_all(device, one->problem, &found.ranked, &found.count);
  if (result == SUCCEEDED && call->option[OPTION_JSON])
    show_json(&found);
  else if (result == SUCCEEDED)
    show_tables(&found, call->option[OPTION_ALL] != NULL);
  free(found.ranked);
  kiln_plan_destroy(plan);
  return result;
}

static outcome run(const invocation *call) {
  return each_job(call, explain);
}

const command explain_command = {
    .name = "explain",
    .arguments = "PROBLEM",
    .summary = "Show the pick, the runners-up, and why each other instance refuses",
    .example = "elementwise fn=scale x=f16:512x2048x7x7 perm=0,2,3,1 --target sm_90a",
    .options = TAKES(DEVICE) | TAKES(TARGET) | TAKES(FILE) | TAKES(ALL) | TAKES(TIME_TOP),
    .run = run,
};
