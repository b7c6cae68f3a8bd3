#include "selftest/test_run.h"

#include <stdlib.h>
#include <unistd.h>

#include "interrupt.h"
#include "io/display.h"
#include "selftest/child.h"
#include "selftest/instance.h"

/* On a device that has stopped answering, each of thousands would wait out its time limit. */
enum { MOST_HANGS = 5 };

/* What the child tells its parent. */
typedef struct child_status {
  _Atomic int done;  /* entries that are behind it */
  _Atomic bool busy; /* with the next one, and not opening or closing the device */
  test_status current;
  struct score {
    int offered, accepted;
    bool skipped;
  } scores[];
} child_status;

typedef struct parent_status {
  test_run *whole;
  void (*conclude)(const test_run *, const entry *);
  child_status *shared;
  int concluded, shown;
} parent_status;

void test_run_add(test_run *to, const kiln_instance *instance) {
  to->entries = or_exit(reallocarray(to->entries, (size_t)to->count + 1, sizeof(entry)));
  to->entries[to->count++] = (entry){.instance = instance, .verdict = NOT_REACHED};
}

static outcome test_the_rest(void *context) {
  const test_run *whole = ((const parent_status *)context)->whole;
  child_status *shared = ((const parent_status *)context)->shared;
  tester by = {.seed = whole->seed, .plan_only = whole->on.plan_only};
  TRY(device_under_test_open(&whole->on, &by.device));
  by.size = suite_size_for(kiln_device_describe(by.device));
  shared->busy = true;
  for (int i = shared->done; i < whole->count; shared->done = ++i) {
    const test_status *found = &shared->current;
    TRY(test_instance(&by, whole->entries[i].instance, &shared->current));
    shared->scores[i] = (struct score){found->offered, found->accepted, found->skipped};
    child_forget_output();
  }
  shared->busy = false;
  trial_cache_clear(&by.common);
  kiln_device_close(by.device);
  return SUCCEEDED;
}

/* A batch job has no terminal for a bar, so its log gets a line at each tenth. */
static void show_progress(const test_run *whole, int before, int done) {
  if (isatty(STDERR_FILENO))
    progress_show((double)done / whole->count,
                  kiln_instance_describe(whole->entries[done].instance)->name);
  else if (10 * done / whole->count > 10 * before / whole->count && done > 0)
    fprintf(stderr, "%d of %d instances done, %d failed\n", done, whole->count,
            test_run_count(whole, FAULTY));
}

static int64_t catch_up(void *context) {
  parent_status *from = context;
  const test_run *whole = from->whole;
  for (; from->concluded < from->shared->done; from->concluded++) {
    const struct score *score = &from->shared->scores[from->concluded];
    entry *one = &whole->entries[from->concluded];
    one->verdict = score->skipped ? SKIPPED : PASSED;
    one->offered = score->offered;
    one->accepted = score->accepted;
    from->conclude(whole, one);
  }
  if (from->shown != from->concluded && from->concluded < whole->count) {
    show_progress(whole, from->shown, from->concluded);
    from->shown = from->concluded;
  }
  return (int64_t)from->concluded << 32 | from->shared->current.offered;
}

/* The latest failure is the current instance's. */
static void blame(parent_status *from, char *output) {
  test_status *found = &from->shared->current;
  entry *one = &from->whole->entries[from->concluded];
  *one = (entry){.instance = one->instance,
                 .verdict = FAULTY,
                 .offered = found->offered,
                 .accepted = found->accepted,
                 .message = format_text("%s", last_failure()),
                 .output = output,
                 .line = format_text("%.*s", (int)sizeof found->line, found->line),
                 .kind = found->kind,
                 .seed = found->seed};
  from->conclude(from->whole, one);
  from->shared->done = ++from->concluded;
}

void test_run_execute(test_run *whole, void (*conclude)(const test_run *, const entry *)) {
  const size_t bytes = sizeof(child_status) + (size_t)whole->count * sizeof(struct score);
  parent_status from = {whole, conclude, shared_allocate(bytes), .shown = -1};
  int hangs = 0;
  while (from.concluded < whole->count && !whole->stop) {
    char *output = NULL;
    const int first = from.concluded;
    from.shared->busy = false;
    child_task task = {test_the_rest, catch_up, &from, .timeout_s = whole->timeout_s};
    const outcome result = child_run(&task, &output);
    catch_up(&from);
    if (result == SUCCEEDED) {
      free(output);
    } else if (is_interrupted()) {
      whole->stop = format_text("interrupted");
      whole->stop_output = output;
    } else if (from.shared->busy && from.concluded < whole->count) {
      hangs = task.hung ? 1 + (from.concluded == first ? hangs : 0) : 0;
      blame(&from, output);
      if (hangs == MOST_HANGS && from.concluded < whole->count)
        whole->stop = format_text("%d instances in a row hung", hangs);
    } else {
      whole->stop = format_text("cannot %s the device: %s",
                                from.concluded < whole->count ? "open" : "close", last_failure());
      whole->stop_output = output;
    }
  }
  progress_clear();
  shared_free(from.shared, bytes);
}

int test_run_count(const test_run *whole, verdict which) {
  int count = 0;
  for (int i = 0; i < whole->count; i++)
    count += whole->entries[i].verdict == which;
  return count;
}

void test_run_free(test_run *gone) {
  for (entry *one = gone->entries; one && one < gone->entries + gone->count; one++) {
    free(one->message);
    free(one->output);
    free(one->line);
  }
  free(gone->entries);
  free(gone->stop);
  free(gone->stop_output);
}
