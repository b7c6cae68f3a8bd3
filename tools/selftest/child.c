#include "selftest/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "interrupt.h"

/* Time is counted in ticks, so that none passes while the command is suspended. */
enum { TICKS_PER_S = 50, SECONDS_TO_DIE = 10, KEPT_BYTES = 2048 };

typedef struct answer {
  _Atomic bool given;
  outcome result;
  char message[2048];
} answer;

void *shared_allocate(size_t bytes) {
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return or_exit(memory == MAP_FAILED ? NULL : memory);
}

void shared_free(void *memory, size_t bytes) {
  munmap(memory, bytes);
}

void child_forget_output(void) {
  fflush(stdout);
  if (ftruncate(STDERR_FILENO, 0) != 0)
    perror("kiln: cannot drop the earlier output");
}

__attribute__((noreturn)) static void be_child(const child_task *task, pid_t parent, int log,
                                               answer *to) {
  /* Ctrl-C reaches both processes, and must not look like a crash. */
  signal(SIGINT, SIG_IGN);
  signal(SIGTERM, SIG_IGN);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent)
    _exit(FAILED);
  /* Hundreds of instances may crash. */
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  to->result = task->work(task->context);
  snprintf(to->message, sizeof to->message, "%s", last_failure());
  to->given = true;
  /* The exit handlers are the parent's, or a driver's, which may hang after a fault. */
  fflush(stdout);
  _exit(to->result == SUCCEEDED ? SUCCEEDED : FAILED);
}

static bool ends_within_a_tick(pid_t child, int *status) {
  usleep(1000000 / TICKS_PER_S);
  return waitpid(child, status, WNOHANG) != 0;
}

/* False if it had to be killed. */
static bool await(const child_task *task, pid_t child, int *status) {
  int64_t seen = task->watch(task->context);
  for (int64_t idle = 0; idle / TICKS_PER_S < task->timeout_s && !is_interrupted(); idle++) {
    if (ends_within_a_tick(child, status))
      return true;
    const int64_t now = task->watch(task->context);
    idle = now == seen ? idle : 0;
    seen = now;
  }
  kill(child, SIGKILL);
  /* A process that is stuck in a driver may never die. */
  for (int tick = 0; tick < SECONDS_TO_DIE * TICKS_PER_S; tick++)
    if (ends_within_a_tick(child, status))
      break;
  return false;
}

static outcome judge(child_task *task, pid_t child, const answer *from) {
  int status = 0;
  const bool ended = await(task, child, &status);
  if (from->given && from->result != SUCCEEDED)
    return FAIL(from->result, "%s", from->message);
  if (!ended) {
    TRY(unless_interrupted());
    task->hung = true;
    return FAIL(FAILED, "it passed the time limit of %" PRId64 " s", task->timeout_s);
  }
  if (WIFSIGNALED(status))
    return FAIL(FAILED, "the process died of signal %d (%s)", WTERMSIG(status),
                strsignal(WTERMSIG(status)));
  if (!from->given || WEXITSTATUS(status) != 0)
    return FAIL(FAILED, "the process exited with status %d", WEXITSTATUS(status));
  return SUCCEEDED;
}

/* Of a long text, both ends. */
static char *read_log(int log) {
  char head[2 * KEPT_BYTES], tail[KEPT_BYTES];
  const off_t size = lseek(log, 0, SEEK_END);
  const bool whole = size <= (off_t)sizeof head;
  const ssize_t first = pread(log, head, whole ? sizeof head : KEPT_BYTES, 0);
  const ssize_t last = whole ? 0 : pread(log, tail, sizeof tail, size - KEPT_BYTES);
  return format_text("%.*s%s%.*s", first > 0 ? (int)first : 0, head, whole ? "" : "\n[...]\n",
                     last > 0 ? (int)last : 0, tail);
}

outcome child_run(child_task *task, char **output) {
  const int log = memfd_create("output", 0);
  answer *reply = shared_allocate(sizeof *reply);
  const pid_t parent = getpid();
  /* Where it was inherited as ignored, no exit status would be kept. */
  signal(SIGCHLD, SIG_DFL);
  fflush(NULL);
  const pid_t child = log >= 0 && fcntl(log, F_SETFL, O_APPEND) == 0 ? fork() : -1;
  if (child == 0)
    be_child(task, parent, log, reply);
  const outcome result = child > 0 ? judge(task, child, reply)
                                   : FAIL(FAILED, "cannot start a process: %s", strerror(errno));
  *output = log >= 0 ? read_log(log) : allocate(1, 1);
  if (log >= 0)
    close(log);
  shared_free(reply, sizeof *reply);
  return result;
}
