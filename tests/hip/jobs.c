#include "hip/jobs.h"

#include <stdio.h>

/* Order between launches, and a failure between two, need plans that have several. Among those,
 * fewer threads are quicker to simulate. */
static double merit_of(const kiln_plan_info *plan) {
  double threads = 1;
  for (int i = 0; i < plan->launch_count; i++)
    threads += (double)plan->launches[i]->blocks * plan->launches[i]->threads_per_block;
  return (plan->launch_count > 1) + 1 / threads;
}

static const char *choose_instance(const char *target, kiln_problem *problem) {
  kiln_device *typical = NULL;
  kiln_candidate ranked[256];
  size_t count = 0;
  CHECK_OK(kiln_device_open_target(target, &typical));
  CHECK_OK(kiln_rank(typical, problem, NULL, ranked, COUNT(ranked), &count));
  const char *found = NULL;
  double best = 0;
  for (int i = 0; i < (int)count && i < COUNT(ranked); i++) {
    const char *name = kiln_instance_describe(ranked[i].instance)->name;
    kiln_plan *plan = NULL;
    CHECK_OK(kiln_plan_named(typical, problem, NULL, name, &plan));
    const double merit = merit_of(kiln_plan_describe(plan));
    found = merit > best ? name : found;
    best = merit > best ? merit : best;
    kiln_plan_destroy(plan);
  }
  kiln_device_close(typical);
  CHECK(found);
  return found;
}

job job_for(int op, int gpu) {
  kiln_problem *problem = problem_of("%s", example_of(op));
  return (job){.gpu = gpu,
               .problem = problem,
               .instance = choose_instance(stand_in_gpus[gpu].processor, problem)};
}

void job_forget(job *it) {
  kiln_problem_destroy(it->problem);
}

outcome job_open(job *it) {
  char name[16];
  snprintf(name, sizeof name, "hip:%d", it->gpu);
  return from_kiln(kiln_device_open(name, &it->device));
}

outcome job_allocate(job *it) {
  const outcome result = trial_create(it->device, it->problem, &(trial_data){0}, &it->data);
  if (result != SUCCEEDED)
    trial_destroy(&it->data);
  return result;
}

outcome job_plan(job *it) {
  return from_kiln(it->instance
                       ? kiln_plan_named(it->device, it->problem, NULL, it->instance, &it->plan)
                       : kiln_plan_best(it->device, it->problem, NULL, &it->plan));
}

outcome job_run(job *it) {
  return trial_run(&it->data, it->plan);
}

outcome job_verify(job *it) {
  return verify(&it->data);
}

void *job_workspace(const job *it) {
  return first_element(&it->data.workspace, it->data.workspace.device);
}

outcome job_time(job *it) {
  double microseconds = 0;
  TRY_KILN(kiln_time(it->plan, &it->data.args, 1, job_workspace(it), 1, 1, &microseconds));
  return microseconds > 0 ? SUCCEEDED : FAIL(FAILED, "the runs took no time");
}

void job_start(job *it) {
  CHECK_SUCCEEDS(job_open(it));
  CHECK_TEXT(kiln_device_describe(it->device)->target, stand_in_gpus[it->gpu].processor);
  CHECK_SUCCEEDS(job_allocate(it));
  CHECK_SUCCEEDS(job_plan(it));
  CHECK_SUCCEEDS(job_run(it));
  CHECK_SUCCEEDS(job_verify(it));
}

void job_close(job *it) {
  trial_destroy(&it->data);
  kiln_plan_destroy(it->plan);
  kiln_device_close(it->device);
}

void job_poison(job *it) {
  CHECK_SUCCEEDS(buffer_reset(it->device, &it->data.workspace));
  for (int i = 0; i < it->data.buffer_count; i++)
    CHECK_SUCCEEDS(buffer_reset(it->device, &it->data.buffers[i]));
}
