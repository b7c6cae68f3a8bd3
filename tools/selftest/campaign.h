/* Examines instances in a child process, which starts afresh after each failure: a faulty kernel
 * may have left the GPU's context unusable. */
#ifndef KILN_TOOLS_CAMPAIGN_H
#define KILN_TOOLS_CAMPAIGN_H

#include "check/trial.h"
#include "selftest/subject.h"

typedef enum verdict { PASSED, FAULTY, SKIPPED, NOT_REACHED, VERDICTS } verdict;

typedef struct entry {
  const kiln_instance *instance;
  verdict verdict;
  int offered, accepted;
  /* Of a failure. `line` is empty if it came before any problem. */
  char *message, *output, *line;
  data_kind kind;
  uint64_t seed;
} entry;

typedef struct campaign {
  subject on;
  uint64_t seed;
  int64_t timeout_s; /* for one problem */
  int count;
  entry *entries;
  /* NULL, or why it ended through no instance's fault, and what the child printed. */
  char *stop, *stop_output;
} campaign;

void campaign_add(campaign *to, const kiln_instance *instance);
/* Calls `conclude` as each instance gets its verdict. */
void campaign_run(campaign *whole, void (*conclude)(const campaign *, const entry *));
int campaign_count(const campaign *whole, verdict which);
void campaign_free(campaign *gone);

#endif
