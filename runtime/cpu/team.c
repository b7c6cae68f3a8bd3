#include "cpu/team.h"

#include <omp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "float_mode.h"

/* Written only while the library loads, and in a child that has just one thread. */
static bool forked;

static void note_fork(void) {
  forked = true;
}

/* No handler sees a fork that came before Kiln was loaded, but Linux keeps a flag for it. */
static bool was_forked_without_exec(void) {
  enum { FIELDS_TO_FLAGS = 7, PF_FORKNOEXEC = 0x40 };
  char text[256] = "";
  FILE *stat = fopen("/proc/self/stat", "re");
  if (!stat)
    return false;
  text[fread(text, 1, sizeof text - 1, stat)] = '\0';
  fclose(stat);
  /* The command's name may hold spaces, and ends at the last parenthesis. */
  const char *field = strrchr(text, ')');
  for (int i = 0; field && i < FIELDS_TO_FLAGS; i++)
    field = strchr(field + 1, ' ');
  return field && strtoul(field, NULL, 10) & PF_FORKNOEXEC;
}

__attribute__((constructor)) static void watch_for_forks(void) {
  forked = was_forked_without_exec();
  pthread_atfork(NULL, NULL, note_fork);
}

/* GNU OpenMP keeps a pool of workers for each thread that starts teams. The thread that called fork
 * would wait for ever on workers that stayed in the parent. Threads made since have new pools. */
static bool may_have_lost_its_workers(void) {
  return forked && gettid() == getpid();
}

static void team_barrier(void) {
#pragma omp barrier
}

/* A lone thread may be inside its caller's own team, whose barrier it must not touch. */
static void no_barrier(void) {}

static void run_member(kiln_cpu_entry *kernel, const void *args, kiln_team team) {
  KILN_DEFAULT_FLOAT_MODE();
  kernel(args, &team);
}

int kiln_team_limit(void) {
  return omp_get_max_threads();
}

void kiln_team_run(kiln_cpu_entry *kernel, const void *args, int threads) {
  if (threads == 1 || may_have_lost_its_workers()) {
    run_member(kernel, args, (kiln_team){0, 1, no_barrier});
    return;
  }
#pragma omp parallel num_threads(threads)
  run_member(kernel, args, (kiln_team){omp_get_thread_num(), omp_get_num_threads(), team_barrier});
}
