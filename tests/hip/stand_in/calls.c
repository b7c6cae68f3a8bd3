/* What every call goes through: the lock, the planned failure and the last error. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "hip/stand_in/internal.h"

stand_in_tally tally;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int calls_to_failure = -1;
static const char *failed;
static _Thread_local hipError_t last_error, explained;
static _Thread_local char explanation[512];

void set_error(hipError_t error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(explanation, sizeof explanation, format, arguments);
  va_end(arguments);
  last_error = explained = error;
}

hipError_t begin_call(const char *function) {
  pthread_mutex_lock(&lock);
  tally.calls++;
  const bool fails = calls_to_failure == 0;
  calls_to_failure -= calls_to_failure >= 0;
  if (!fails)
    return hipSuccess;
  failed = function;
  set_error(strcmp(function, "hipMalloc") == 0 ? hipErrorOutOfMemory : hipErrorUnknown,
            "%s was made to fail", function);
  return last_error;
}

void end_call(const hipError_t *planned) {
  (void)planned;
  pthread_mutex_unlock(&lock);
}

const char *hipGetErrorString(hipError_t error) {
  return error == explained ? explanation : "not this thread's latest error";
}

/* As in ROCm 7, an error stays until it is read. */
hipError_t hipGetLastError(void) {
  const hipError_t error = last_error;
  last_error = hipSuccess;
  return error;
}

stand_in_tally stand_in_count(void) {
  pthread_mutex_lock(&lock);
  const stand_in_tally now = tally;
  pthread_mutex_unlock(&lock);
  return now;
}

void stand_in_fail_after(int calls) {
  calls_to_failure = calls;
  failed = NULL;
}

const char *stand_in_failed(void) {
  return failed;
}
