/* A program that loads Kiln with dlopen. After the library's path, its arguments are the steps to
 * take, in order: load, run, unload or fork. The child of a fork takes the steps that are left. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kiln/kiln.h"

static void *library;

#define CALL(function) ((__typeof__(&(function)))dlsym(library, #function))

static void require(bool condition, const char *what) {
  if (!condition) {
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
  }
}

/* Its threads split the one channel, and meet at a barrier. */
static void run(void) {
  enum { COUNT = 1 << 20 };
  static _Alignas(KILN_ALIGNMENT) float x[COUNT], y[COUNT], scale = 3, bias = 10, mean, inv_std;
  static _Alignas(KILN_ALIGNMENT) char workspace[4096];
  for (int i = 0; i < COUNT; i++)
    x[i] = i % 2 ? 6 : 2, y[i] = 0;
  kiln_device *device = NULL;
  kiln_problem *problem = NULL;
  kiln_plan *plan = NULL;
  require(CALL(kiln_device_open)("cpu", &device) == KILN_OK &&
              CALL(kiln_problem_parse)("batchnorm_fwd x=f32:1x1x1048576 eps=0", &problem) ==
                  KILN_OK &&
              CALL(kiln_plan_best)(device, problem, NULL, &plan) == KILN_OK,
          "planning");
  const kiln_plan_info *info = CALL(kiln_plan_describe)(plan);
  require(info->launches[0]->blocks > 1 && info->workspace_bytes <= sizeof workspace, "a team");
  const kiln_args args = {.inputs = {x, &scale, &bias}, .outputs = {y, &mean, &inv_std}};
  require(CALL(kiln_run)(plan, &args, workspace, NULL) == KILN_OK, "running");
  for (int i = 0; i < COUNT; i++)
    require(y[i] == (i % 2 ? 13.0F : 7.0F), "the right result");
  CALL(kiln_plan_destroy)(plan);
  CALL(kiln_problem_destroy)(problem);
  CALL(kiln_device_close)(device);
}

/* Returns only in the child, which a hang then ends. */
static void go_on_in_a_child(void) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    return;
  }
  int status = 0;
  require(waitpid(child, &status, 0) == child && status == 0, "the child");
  exit(0);
}

int main(int count, char **arguments) {
#ifdef _OPENMP
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  threads++;
  require(threads > 1, "the host's own team");
#endif
  for (int i = 2; i < count; i++) {
    if (strcmp(arguments[i], "load") == 0) {
      library = dlopen(arguments[1], RTLD_NOW);
      require(library, "loading");
    } else if (strcmp(arguments[i], "run") == 0) {
      run();
    } else if (strcmp(arguments[i], "unload") == 0) {
      require(dlclose(library) == 0, "unloading");
      usleep(100000); /* while idle workers still spin */
    } else {
      require(strcmp(arguments[i], "fork") == 0, "a known step");
      go_on_in_a_child();
    }
  }
  return 0;
}
