#include "shard.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "interrupt.h"

typedef struct launcher {
  const char *rank, *size, *local_rank;
} launcher;

/* An mpirun may itself run under Slurm, so Slurm comes last. */
static const launcher open_mpi = {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
                                  "OMPI_COMM_WORLD_LOCAL_RANK"},
                      mpich = {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
                      slurm = {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"};

static bool has_started(const launcher *which) {
  return getenv(which->rank) && getenv(which->size);
}

/* A batch script or a shell is told the job's count of tasks, though it is one process. Slurm
 * numbers such steps from 0xfffffff0, and some versions print that as a negative number. */
static bool is_slurm_task(void) {
  const char *step = getenv("SLURM_STEP_ID");
  step = step ? step : getenv("SLURM_STEPID");
  if (!step)
    return !getenv("SLURM_JOB_ID");
  char *end = NULL;
  const long long number = strtoll(step, &end, 10);
  /* The shell of `srun --pty` has an ordinary step, but no other task has a terminal. */
  const bool shell = getenv("SLURM_PTY_PORT") && isatty(STDIN_FILENO);
  return end != step && number >= 0 && number < 0xfffffff0 && !shell;
}

static const launcher *find_launcher(void) {
  if (has_started(&open_mpi))
    return &open_mpi;
  /* srun may set MPICH's rank too, but not its local one. */
  if (has_started(&mpich) && (getenv(mpich.local_rank) || !has_started(&slurm)))
    return &mpich;
  return has_started(&slurm) && is_slurm_task() ? &slurm : NULL;
}

/* Returns what follows the number, or NULL if there is none. */
static const char *read_count(const char *text, int *value) {
  char *end = NULL;
  const long number = strtol(text, &end, 10);
  *value = (int)number;
  return end != text && number >= 0 && number <= INT32_MAX ? end : NULL;
}

static outcome read_variable(const char *name, int *value) {
  const char *text = getenv(name), *end = text ? read_count(text, value) : "";
  return end && !*end ? SUCCEEDED : FAIL(BAD_INPUT, "%s=%s: expected a whole number", name, text);
}

static outcome read_launcher(const launcher *which, shard *found) {
  TRY(read_variable(which->rank, &found->index));
  TRY(read_variable(which->size, &found->count));
  found->local_rank = found->index;
  TRY(read_variable(which->local_rank, &found->local_rank));
  found->launched = found->count > 1;
  return found->index < found->count ? SUCCEEDED
                                     : FAIL(BAD_INPUT, "%s=%d is not below %s=%d", which->rank,
                                            found->index, which->size, found->count);
}

outcome shard_read(const char *text, shard *found) {
  if (!text)
    return SUCCEEDED;
  const char *end = read_count(text, &found->index);
  end = end && *end == '/' ? read_count(end + 1, &found->count) : NULL;
  if (!end || *end || found->index >= found->count)
    return FAIL(BAD_INPUT, "--shard %s: expected I/N, with I from 0 to N - 1", text);
  return SUCCEEDED;
}

outcome shard_find(const char *text, shard *found) {
  *found = (shard){.count = 1};
  const launcher *which = find_launcher();
  if (which)
    TRY(read_launcher(which, found));
  return shard_read(text, found);
}

outcome shard_open_device(const shard *of, kiln_device **device) {
  const char *const vendors[] = {"hip", "cuda"};
  for (size_t v = 0; v < sizeof vendors / sizeof vendors[0]; v++) {
    int count = 0;
    if (kiln_device_count(vendors[v], &count) != KILN_OK)
      continue;
    char name[32];
    snprintf(name, sizeof name, "%s:%d", vendors[v], of->local_rank % count);
    const kiln_status status = kiln_device_open(name, device);
    if (status != KILN_NO_DEVICE)
      return from_kiln(status);
  }
  return from_kiln(kiln_device_open("auto", device));
}

void shard_begin(shard *mine, const char *workload) {
  mine->busy_file = mine->launched && workload ? open(workload, O_RDONLY | O_NONBLOCK) : -1;
  if (mine->busy_file >= 0)
    fcntl(mine->busy_file, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
}

static bool others_are_busy(const shard *mine) {
  struct flock probe = {.l_type = F_WRLCK};
  return fcntl(mine->busy_file, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}

void shard_end(shard *mine, bool failed) {
  if (mine->busy_file < 0)
    return;
  fcntl(mine->busy_file, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
  /* The first pause gives a slow rank time to start. */
  for (bool waiting = failed; waiting && !is_interrupted(); waiting = others_are_busy(mine))
    sleep(1);
  close(mine->busy_file);
}
