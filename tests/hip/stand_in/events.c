/* Events, which take the host's time when their stream reaches them. */
#include <time.h>

#include "hip/stand_in/internal.h"

struct ihipEvent_t {
  object base;
  bool timed, reached;
  int queued;
  double milliseconds;
};

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  ENTER();
  *event = object_create(EVENT, sizeof **event);
  (*event)->timed = !(flags & hipEventDisableTiming);
  return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
  ENTER_REGARDLESS();
  PASS_ON(check_live(event, EVENT));
  if (event->queued)
    drain_device(event->base.device);
  object_destroy(event);
  return planned;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  ENTER();
  work_list *queue = NULL;
  PASS_ON(check_here(event, EVENT));
  PASS_ON(queue_of(stream, &queue));
  work *made = zeroed(sizeof *made);
  made->event = event;
  event->queued++;
  work_append(queue, made);
  return hipSuccess;
}

void stamp_event(hipEvent_t event) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  event->milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
  event->reached = true;
  event->queued--;
}

static hipError_t check_readable(hipEvent_t event) {
  PASS_ON(check_live(event, EVENT));
  RULE(event->timed, hipErrorInvalidHandle, "the event keeps no time");
  RULE(event->reached && !event->queued, hipErrorNotReady, "the event has not been reached");
  return hipSuccess;
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop) {
  ENTER();
  PASS_ON(check_readable(start));
  PASS_ON(check_readable(stop));
  *milliseconds = (float)(stop->milliseconds - start->milliseconds);
  return hipSuccess;
}
