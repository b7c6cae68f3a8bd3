#include "hip/failing.h"

#include <sanitizer/allocator_interface.h>

static const char *failed[64];
static int failed_count;

bool has_failed(const char *function) {
  int i = 0;
  while (i < failed_count && strcmp(failed[i], function) != 0)
    i++;
  return i < failed_count;
}

static bool lists(const char *names, const char *function) {
  const char *found = names ? strstr(names, function) : NULL;
  while (found && found[strlen(function)] > ' ')
    found = strstr(found + 1, function);
  return found != NULL;
}

static void take(const step *next, job *it) {
  const char *earlier = stand_in_failed();
  const outcome result = next->take(it);
  const char *function = earlier ? NULL : stand_in_failed();
  if (result == SUCCEEDED) {
    CHECK_THAT(!function || lists(next->absorbs, function), "%s failed unreported", function);
    return;
  }
  CHECK_THAT(function && result == FAILED, "%s", last_failure());
  CHECK_MENTIONS(last_failure(), function);
  CHECK_SUCCEEDS(next->take(it));
}

/* Returns the function that failed, or NULL if there were too few calls. */
static const char *fail_one_call(job *it, const step *steps, int count, int call) {
  const int other = 1 - it->gpu;
  CHECK_HIP(hipSetDevice(other));
  stand_in_fail_after(call);
  for (int i = 0; i < count; i++)
    take(&steps[i], it);
  const bool failed_before_closing = stand_in_failed() != NULL;
  job_close(it);
  const char *function = stand_in_failed();
  stand_in_fail_after(-1);

  int current = -1;
  CHECK_HIP(hipGetDevice(&current));
  CHECK(current == other || (function && strcmp(function, "hipSetDevice") == 0));
  /* A module that could not be unloaded goes when its GPU is next closed. */
  if (function && !failed_before_closing) {
    CHECK_SUCCEEDS(job_open(it));
    kiln_device_close(it->device);
  }
  check_clean();
  return function;
}

void fail_each_call(job *it, const step *steps, int count) {
  /* HIP starts, and the simulator makes its stacks. */
  fail_one_call(it, steps, count, -1);
  const size_t host_bytes = __sanitizer_get_current_allocated_bytes();
  const char *function = NULL;
  for (int call = 0; (function = fail_one_call(it, steps, count, call)); call++) {
    CHECK_THAT(__sanitizer_get_current_allocated_bytes() == host_bytes,
               "host memory leaked when call %d, %s, failed", call, function);
    CHECK(failed_count < COUNT(failed));
    if (!has_failed(function))
      failed[failed_count++] = function;
  }
}
