#include <stdlib.h>
#include <string.h>

#include "advice/advice.h"
#include "advice/refusals.h"
#include "commands/command.h"
#include "io/choice.h"
#include "measure/benchmark.h"

/* Without --all. */
enum { SHOWN_INSTANCES = 5, SHOWN_CAUSES = 8 };

typedef struct explanation {
  const kiln_device *device;
  const kiln_problem *problem;
  const kiln_plan_info *plan;
  kiln_candidate *ranked;
  size_t count;
  refusals refused;
  advice advised;
} explanation;

static const char *name_of(const kiln_instance *instance) {
  return kiln_instance_describe(instance)->name;
}

static json_t *instances_json(const explanation *of) {
  json_t *list = json_array();
  for (const kiln_candidate *one = of->ranked; one < of->ranked + of->count; one++)
    json_array_append_new(list,
                          json_pack("{s:s, s:b, s:s, s:f, s:i}", "name", name_of(one->instance),
                                    "supported", true, "reason", "", "estimate_us",
                                    one->estimate_us, "passes", one->pass_count));
  for (const refusal *one = of->refused.all; one < of->refused.all + of->refused.count; one++)
    json_array_append_new(list, json_pack("{s:s, s:b, s:s}", "name", one->instance->name,
                                          "supported", false, "reason", one->reason));
  return list;
}

static json_t *launches_json(const kiln_plan_info *plan) {
  json_t *list = json_array();
  for (int i = 0; i < plan->launch_count; i++) {
    const kiln_launch_info *launch = plan->launches[i];
    json_array_append_new(list, json_pack("{s:s, s:I, s:I}", "kernel", launch->kernel, "blocks",
                                          (json_int_t)launch->blocks, "threads_per_block",
                                          (json_int_t)launch->threads_per_block));
  }
  return list;
}

static json_t *passes_json(const kiln_plan_info *plan) {
  json_t *list = json_array();
  for (int i = 0; i < plan->pass_count; i++) {
    const kiln_pass_info *pass = plan->passes[i];
    json_array_append_new(list, json_pack("{s:s, s:s, s:f, s:b}", "instance",
                                          name_of(pass->instance), "problem", pass->line,
                                          "estimate_us", pass->estimate_us, "main", pass->main));
  }
  return list;
}

static json_t *advice_json(const advice *given) {
  if (!given->reason)
    return json_null();
  json_t *entries = json_array();
  for (int i = 0; i < given->entry_count; i++)
    json_array_append_new(entries, json_string(given->entries[i]));
  return json_pack("{s:s, s:s?, s:o}", "reason", given->reason, "remedy", given->remedy, "entries",
                   entries);
}

static void show_json(const explanation *of) {
  const kiln_choice *choice = of->plan->choice;
  print_json(json_pack(
      "{s:s, s:s, s:s, s:s, s:f, s:i, s:o, s:I, s:b, s:o, s:o, s:o, s:o}", "problem",
      kiln_problem_describe(of->problem)->line, "target", kiln_device_describe(of->device)->target,
      "picked", name_of(of->plan->instance), "layer", layer_name(choice), "time_us",
      choice->time_us, "skipped_records", choice->skipped, "note", json_text(choice->note),
      "workspace_bytes", (json_int_t)of->plan->workspace_bytes, "slow", of->plan->slow, "advice",
      advice_json(&of->advised), "passes", passes_json(of->plan), "launches",
      launches_json(of->plan), "instances", instances_json(of)));
}

static void show_plan(const explanation *of, bool all) {
  const kiln_device_info *device = kiln_device_describe(of->device);
  const kiln_plan_info *plan = of->plan;
  printf("problem    %s\n", kiln_problem_describe(of->problem)->line);
  printf("device     %s: %s\n", device->name, device->model);
  printf("picked     %s\n", name_of(plan->instance));
  printf("layer      %s: %.2f us\n", layer_phrase(plan->choice), plan->choice->time_us);
  for (int i = 0; plan->pass_count > 1 && i < plan->pass_count; i++) {
    const kiln_pass_info *pass = plan->passes[i];
    printf("pass %-5d %s: about %.2f us\n", i + 1, name_of(pass->instance), pass->estimate_us);
    printf("           %s\n", pass->line);
  }
  for (int i = 0; (all || plan->pass_count == 1) && i < plan->launch_count; i++)
    printf("launch     %s: %" PRIu32 " x %" PRIu32 " threads\n", plan->launches[i]->kernel,
           plan->launches[i]->blocks, plan->launches[i]->threads_per_block);
  printf("workspace  %zu bytes\n", plan->workspace_bytes);
  if (*plan->choice->note)
    printf("note       %s\n", plan->choice->note);
}

static void show_advice(const explanation *of) {
  const advice *given = &of->advised;
  if (of->plan->slow)
    puts("slow       it runs on a general instance, far below a tuned one's speed");
  if (given->reason)
    printf("reason     %s\n", given->reason);
  if (given->remedy)
    printf("remedy     %s\n", given->remedy);
  if (given->entry_count > 0)
    puts("remedy     add to a spec's instances, or let `kiln suggest` write the file:");
  for (int i = 0; i < given->entry_count; i++)
    printf("           - %s\n", given->entries[i]);
}

static void show_supported(const explanation *of, bool all) {
  const size_t shown = all || of->count < SHOWN_INSTANCES ? of->count : SHOWN_INSTANCES;
  table rows;
  table_start(&rows, "lrr", "\nSUPPORTED\tESTIMATE (us)\tPASSES");
  for (const kiln_candidate *one = of->ranked; one < of->ranked + shown; one++)
    table_add(&rows, "%s\t%.2f\t%d", name_of(one->instance), one->estimate_us, one->pass_count);
  table_finish(&rows);
  if (shown < of->count)
    printf("and %zu more\n", of->count - shown);
}

static void show_each_refusal(const refusals *of) {
  table rows;
  table_start(&rows, "ll", "\nREFUSED\tWHY");
  for (const refusal *one = of->all; one < of->all + of->count; one++)
    table_add(&rows, "%s\t%s", one->instance->name, one->reason);
  table_finish(&rows);
}

static void show_causes(const refusals *of) {
  table rows;
  table_start(&rows, "rl", "\nREFUSED\tWHY (--all shows each instance)");
  int rest = 0;
  for (int i = 0; i < of->cause_count; i++) {
    if (i < SHOWN_CAUSES)
      table_add(&rows, "%d\t%s", of->causes[i].count, of->causes[i].first->reason);
    else
      rest += of->causes[i].count;
  }
  if (rest > 0)
    table_add(&rows, "%d\trarer causes", rest);
  if (of->other_functions > 0)
    table_add(&rows, "%d\tit is for another function", of->other_functions);
  table_finish(&rows);
}

static void show_text(const explanation *of, bool all) {
  show_plan(of, all);
  show_advice(of);
  show_supported(of, all);
  if (of->refused.count > 0)
    (all ? show_each_refusal : show_causes)(&of->refused);
}

static outcome explain(const invocation *call, kiln_device *device, const job *one) {
  kiln_options options;
  TRY(read_choice_options(call, &options));
  kiln_plan *plan = NULL;
  TRY_KILN(kiln_plan_best(device, one->problem, &options, &plan));
  explanation found = {.device = device, .problem = one->problem, .plan = kiln_plan_describe(plan)};
  const outcome result = rank_all(device, one->problem, &options, &found.ranked, &found.count);
  if (result == SUCCEEDED) {
    found.refused = refusals_of(device, one->problem, found.ranked, found.count);
    found.advised = advise(device, one->problem);
    if (call->option[OPTION_JSON])
      show_json(&found);
    else
      show_text(&found, call->option[OPTION_ALL] != NULL);
  }
  advice_free(&found.advised);
  refusals_free(&found.refused);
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
    .summary = "Show a problem's plan, what would speed it up, and why other instances refuse",
    .example = "-f app.log --target sm_90a",
    .options = TAKES(DEVICE) | TAKES(TARGET) | TAKES(FILE) | TAKES(ALL) | TAKES(TIME_TOP) |
               TAKES(NONDETERMINISTIC),
    .run = run,
};
