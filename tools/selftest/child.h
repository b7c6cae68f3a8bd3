/* Work in a child process, which may crash or hang at no cost to this one. A forked process cannot
 * use its parent's GPU context or OpenMP threads, so the caller must have started neither. */
#ifndef KILN_TOOLS_SELFTEST_CHILD_H
#define KILN_TOOLS_SELFTEST_CHILD_H

#include "status.h"

typedef struct child_task {
  outcome (*work)(void *context);
  /* Called in the parent, many times a second. Its result changes whenever the work advances. */
  int64_t (*watch)(void *context);
  void *context;
  int64_t timeout_s; /* with no advance */
  bool hung;         /* set when that time passes */
} child_task;

/* Gives the work's own outcome and message, or else fails with how the child ended. It also stops
 * at an interrupt. `output` gets what the child printed, and is the caller's to free. */
outcome child_run(child_task *task, char **output);
/* In the child: drops what it has printed so far. */
void child_forget_output(void);

/* Zeroed memory that children share with their parent. */
void *shared_allocate(size_t bytes);
void shared_free(void *memory, size_t bytes);

#endif
