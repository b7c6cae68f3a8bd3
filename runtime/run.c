/* Running a plan, once or under a timer. kiln_run allocates nothing and takes no lock. */
#include <stdlib.h>
#include <string.h>

#include "float_mode.h"
#include "kiln/error.h"
#include "plan.h"
#include "problem/overlap.h"
#include "problem/problem.h"
#include "sparse.h"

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
    KILN_TRY(check_pointer(&problem->inputs[i], args->inputs[i], plan->alignments[i]));
  for (int o = 0; o < problem->info.output_count; o++)
    KILN_TRY(check_pointer(&problem->outputs[o], args->outputs[o],
                           plan->alignments[KILN_FIRST_OUTPUT + o]));
  for (int i = 0; args->scalars && i < problem->info.scalar_count; i++)
    KILN_TRY(kiln_check_scalar(problem, i, args->scalars[i]));
  return check_overlap(problem, args);
}

/* The launch stays in the caller's mode, which any workers that OpenMP starts for it inherit. */
static void bind(const kiln_planned_pass *pass, const kiln_binding *binding, void *bound) {
  KILN_DEFAULT_FLOAT_MODE();
  pass->info.instance->algorithm->planner->bind(&pass->request, binding, bound);
}

static void *pointer_in(const kiln_plan *plan, const kiln_args *args, char *workspace, int slot) {
  if (slot < KILN_FIRST_OUTPUT)
    return (void *)args->inputs[slot];
  if (slot < KILN_FIRST_TEMPORARY)
    return args->outputs[slot - KILN_FIRST_OUTPUT];
  char *rest = workspace + plan->main_workspace_bytes;
  return rest + -(uintptr_t)rest % KILN_ALIGNMENT + plan->offsets[slot - KILN_FIRST_TEMPORARY];
}

static kiln_status run_pass(const kiln_plan *plan, const kiln_planned_pass *pass,
                            const kiln_args *args, void *workspace, void *stream) {
  const kiln_problem_info *info = &pass->problem->info;
  const double *given = args->scalars ? args->scalars : plan->problem->scalars;
  const void *inputs[KILN_MAX_INPUTS] = {0};
  void *outputs[KILN_MAX_OUTPUTS] = {0};
  double scalars[KILN_MAX_SCALARS] = {0};
  for (int i = 0; i < info->input_count; i++)
    inputs[i] = pointer_in(plan, args, workspace, pass->wiring.inputs[i]);
  for (int o = 0; o < info->output_count; o++)
    outputs[o] = pointer_in(plan, args, workspace, pass->wiring.outputs[o]);
  for (int i = 0; i < info->scalar_count; i++)
    scalars[i] = pass->wiring.scalars[i] == KILN_OWN_SCALAR ? info->scalars[i]
                                                            : given[pass->wiring.scalars[i]];

  _Alignas(64) unsigned char bound[KILN_MAX_ARGS_BYTES];
  kiln_sparse_unpack(pass->args, pass->args_words, bound);
  bind(pass, &(kiln_binding){inputs, outputs, scalars, workspace}, bound);
  const kiln_backend *backend = plan->device->backend;
  if (pass->tensor_maps > 0)
    KILN_TRY(backend->encode(plan->device, (kiln_tensor_map *)bound, pass->tensor_maps));
  return backend->launch(plan->device, pass->launches, pass->launch_count, bound, stream);
}

kiln_status kiln_run(const kiln_plan *plan, const kiln_args *args, void *workspace, void *stream) {
  KILN_NOT_NULL(plan);
  KILN_NOT_NULL(args);
  KILN_TRY(kiln_check_real(plan->device));
  KILN_TRY(check_args(plan, args));
  KILN_TRY(check_workspace(plan, args, workspace));
  for (int p = 0; p < plan->info.pass_count; p++)
    if (kiln_pass_at(plan, p)->launch_count > 0)
      KILN_TRY(run_pass(plan, kiln_pass_at(plan, p), args, workspace, stream));
  return KILN_OK;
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
