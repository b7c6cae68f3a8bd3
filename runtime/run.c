/* Running a plan, once or under a timer. kiln_run allocates nothing and takes no lock. */
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "float_mode.h"
#include "plan.h"
#include "problem/overlap.h"
#include "problem/problem.h"

static kiln_status check_pointer(const kiln_operand *tensor, const void *pointer, int relied_on) {
  if (tensor->elements == 0)
    return KILN_OK;
  const uintptr_t address = (uintptr_t)pointer, size = (uintptr_t)kiln_type_bytes(tensor->type, 1);
  KILN_CHECK(pointer, "%s is NULL", tensor->name);
  KILN_CHECK((address & (size - 1)) == 0, "%s at %p is not aligned to its %d-byte elements",
             tensor->name, pointer, (int)size);
  KILN_CHECK(relied_on == 0 || (address & (uintptr_t)(relied_on - 1)) == 0,
             "%s at %p is not aligned to the %d bytes that the plan relies on: give the problem "
             "its offset",
             tensor->name, pointer, relied_on);
  return KILN_OK;
}

static kiln_status check_overlap(const kiln_problem *problem, const kiln_args *args) {
  for (int o = 0; o < problem->info.output_count; o++) {
    const kiln_operand *output = &problem->outputs[o];
    for (int i = 0; i < problem->info.input_count; i++) {
      KILN_CHECK(args->outputs[o] == args->inputs[i] || !(problem->updated[o] >> i & 1),
                 "%s is added to, so inputs[%d] must be the same pointer as outputs[%d]",
                 output->name, i, o);
      const bool in_place = args->outputs[o] == args->inputs[i] && problem->in_place[o] >> i & 1;
      KILN_CHECK(in_place ||
                     !kiln_overlap(output, args->outputs[o], &problem->inputs[i], args->inputs[i]),
                 "%s overlaps %s, which would be read after it was overwritten", output->name,
                 problem->inputs[i].name);
    }
    for (int other = 0; other < o; other++)
      KILN_CHECK(
          !kiln_overlap(output, args->outputs[o], &problem->outputs[other], args->outputs[other]),
          "the outputs %s and %s overlap", problem->outputs[other].name, output->name);
  }
  return KILN_OK;
}

static kiln_status check_workspace(const kiln_plan *plan, const kiln_args *args,
                                   const void *workspace) {
  const int64_t bytes = (int64_t)plan->info.workspace_bytes;
  if (bytes == 0)
    return KILN_OK;
  KILN_CHECK(workspace && (uintptr_t)workspace % 16 == 0,
             "the plan needs %" PRId64 " bytes of workspace, aligned to 16", bytes);
  const kiln_operand region = {.type = KILN_I8,
                               .rank = 1,
                               .shape = {bytes},
                               .strides = {1},
                               .elements = bytes,
                               .span = bytes};
  const kiln_problem_info *info = &plan->problem->info;
  for (int t = 0; t < info->input_count + info->output_count; t++) {
    const int o = t - info->input_count;
    const kiln_operand *tensor = o < 0 ? info->inputs[t] : info->outputs[o];
    KILN_CHECK(
        !kiln_overlap(&region, workspace, tensor, o < 0 ? args->inputs[t] : args->outputs[o]),
        "the workspace overlaps %s", tensor->name);
  }
  return KILN_OK;
}

static kiln_status check_args(const kiln_plan *plan, const kiln_args *args) {
  KILN_DEFAULT_FLOAT_MODE();
  const kiln_problem *problem = plan->problem;
  KILN_CHECK_RESERVED(args, "kiln_args");
  for (int i = 0; i < problem->info.input_count; i++)
    KILN_TRY(
        check_pointer(&problem->inputs[i], args->inputs[i], plan->schedule.input_alignment[i]));
  for (int o = 0; o < problem->info.output_count; o++)
    KILN_TRY(
        check_pointer(&problem->outputs[o], args->outputs[o], plan->schedule.output_alignment[o]));
  for (int i = 0; args->scalars && i < problem->info.scalar_count; i++)
    KILN_TRY(kiln_check_scalar(problem, i, args->scalars[i]));
  return check_overlap(problem, args);
}

/* The launch stays in the caller's mode, which any workers that OpenMP starts for it inherit. */
static void bind(const kiln_plan *plan, const kiln_binding *binding, void *bound) {
  KILN_DEFAULT_FLOAT_MODE();
  plan->info.instance->algorithm->planner->bind(&plan->request, binding, bound);
}

kiln_status kiln_run(const kiln_plan *plan, const kiln_args *args, void *workspace, void *stream) {
  KILN_NOT_NULL(plan);
  KILN_NOT_NULL(args);
  KILN_TRY(kiln_check_real(plan->device));
  KILN_TRY(check_args(plan, args));
  KILN_TRY(check_workspace(plan, args, workspace));
  if (plan->info.launch_count == 0)
    return KILN_OK;

  _Alignas(64) unsigned char bound[KILN_MAX_ARGS_BYTES];
  memcpy(bound, plan->schedule.args, plan->args_bytes);
  const kiln_binding binding = {args->inputs, args->outputs,
                                args->scalars ? args->scalars : plan->problem->scalars, workspace};
  bind(plan, &binding, bound);
  if (plan->schedule.tensor_maps > 0)
    KILN_TRY(plan->device->backend->encode(plan->device, (kiln_tensor_map *)bound,
                                           plan->schedule.tensor_maps));
  return plan->device->backend->launch(plan->device, plan->launches, plan->info.launch_count, bound,
                                       stream);
}

typedef struct sample {
  const kiln_plan *plan;
  const kiln_args *sets;
  void *workspace;
  int set_count, runs;
  int *next_set;
} sample;

static kiln_status run_sample(const void *context, void *stream) {
  const sample *s = context;
  for (int run = 0; run < s->runs; run++, *s->next_set = (*s->next_set + 1) % s->set_count)
    KILN_TRY(kiln_run(s->plan, &s->sets[*s->next_set], s->workspace, stream));
  return KILN_OK;
}

static int compare_times(const void *a, const void *b) {
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

kiln_status kiln_time(const kiln_plan *plan, const kiln_args *sets, int set_count, void *workspace,
                      int runs, int samples, double *microseconds) {
  KILN_NOT_NULL(plan);
  KILN_NOT_NULL(sets);
  KILN_NOT_NULL(microseconds);
  KILN_CHECK(set_count > 0 && runs > 0 && samples > 0,
             "kiln_time needs at least one set, run and sample, not %d, %d and %d", set_count, runs,
             samples);
  KILN_TRY(kiln_check_real(plan->device));
  double *times = calloc((size_t)samples, sizeof *times);
  if (!times)
    return KILN_NO_MEMORY();
  const sample context = {plan, sets, workspace, set_count, runs, &(int){0}};
  const kiln_status status =
      plan->device->backend->time(plan->device, run_sample, &context, samples, times);
  qsort(times, (size_t)samples, sizeof *times, compare_times);
  *microseconds = (times[(samples - 1) / 2] + times[samples / 2]) / 2 / runs;
  free(times);
  return status;
}

kiln_status kiln_run_by_name(const kiln_plan *plan, const kiln_arg *named, void *workspace,
                             void *stream) {
  KILN_NOT_NULL(plan);
  kiln_args args;
  double scalars[KILN_MAX_SCALARS];
  KILN_TRY(kiln_args_by_name(plan->problem, named, &args, scalars));
  return kiln_run(plan, &args, workspace, stream);
}
