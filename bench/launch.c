/* What kiln_run adds to the driver's own launch of the same kernel with the same argument. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "check/trial.h"
#include "gpu/gpu.h"
#include "plan.h"
#include "sparse.h"

/* A batch is short enough never to fill the driver's queue. */
enum { LAUNCHES = 200, SAMPLES = 201 };

static double now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static outcome time_both(const trial *data, const kiln_plan *plan) {
  const kiln_gpu *gpu = data->device->gpu;
  const kiln_planned_pass *pass = kiln_pass_at(plan, 0);
  const kiln_ready_launch *launch = &pass->launches[0];
  kiln_schedule bound;
  kiln_sparse_unpack(pass->args, pass->args_words, bound.args);
  const kiln_binding binding = {data->args.inputs, data->args.outputs, data->info->scalars, NULL};
  plan->info.instance->algorithm->planner->bind(&pass->request, &binding, bound.args);
  void *args = bound.args;

  /* As in a framework, the device is already current. */
  int errors = gpu->driver->set_current(gpu->context);
  double times[2][SAMPLES];
  for (int sample = 0; sample < 2 * SAMPLES; sample++) {
    const int through_kiln = sample % 2;
    const double start = now_us();
    for (int i = 0; i < LAUNCHES; i++)
      errors |= through_kiln ? (int)kiln_run(plan, &data->args, NULL, NULL)
                             : gpu->driver->launch_grid(launch->entry.gpu, launch->info.blocks, 1,
                                                        1, launch->info.threads_per_block, 1, 1, 0,
                                                        NULL, &args, NULL);
    times[through_kiln][sample / 2] = (now_us() - start) / LAUNCHES;
    TRY_KILN(kiln_wait(data->device, NULL));
  }
  if (errors)
    return FAIL(FAILED, "a launch failed");
  qsort(times[0], SAMPLES, sizeof(double), compare);
  qsort(times[1], SAMPLES, sizeof(double), compare);
  const double driver = times[0][SAMPLES / 2], kiln = times[1][SAMPLES / 2];
  printf("driver %.2f us, kiln_run %.2f us, added %.2f us: %s\n", driver, kiln, kiln - driver,
         data->info->line);
  return SUCCEEDED;
}

static outcome measure(kiln_device *device, const char *line) {
  kiln_problem *problem = NULL;
  kiln_plan *plan = NULL;
  trial data = {0};
  outcome result = from_kiln(kiln_problem_parse(line, &problem));
  result = result == SUCCEEDED ? from_kiln(kiln_plan_best(device, problem, NULL, &plan)) : result;
  result = result == SUCCEEDED ? trial_create(device, problem, &(trial_data){0}, &data) : result;
  result = result == SUCCEEDED ? time_both(&data, plan) : result;
  trial_destroy(&data);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
  return result;
}

int main(void) {
  const char *const lines[] = {"elementwise fn=relu x=f16:4096",
                               "elementwise fn=fma a=f32:64x64 b=f32:64 c=f32:64x1",
                               "elementwise fn=scale x=f16:2x64x8x8 perm=0,2,3,1"};
  kiln_device *device = NULL;
  outcome result = from_kiln(kiln_device_open("auto", &device));
  if (result == SUCCEEDED && !device->gpu)
    result = FAIL(FAILED, "this benchmark needs a GPU: `kiln devices` says why there is none");
  for (size_t i = 0; i < sizeof lines / sizeof lines[0] && result == SUCCEEDED; i++)
    result = measure(device, lines[i]);
  if (result != SUCCEEDED)
    fprintf(stderr, "%s\n", last_failure());
  kiln_device_close(device);
  return result;
}
