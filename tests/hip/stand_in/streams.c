/* Streams, which run their work as late as they may. */
#include "hip/stand_in/internal.h"

static work_list default_queues[STAND_IN_GPUS];
static const char *faults[STAND_IN_GPUS];

hipError_t queue_of(hipStream_t stream, work_list **queue) {
  if (stream)
    PASS_ON(check_here(stream, STREAM));
  *queue = stream && !stream->blocking ? &stream->queue : &default_queues[current_device];
  return hipSuccess;
}

static bool uses(const work_list *queue, hipModule_t module) {
  const work *item = queue->first;
  while (item && !(item->function && item->function->module == module))
    item = item->next;
  return item != NULL;
}

bool is_queued(hipModule_t module) {
  for (object *each = objects; each; each = each->next)
    if (each->is == STREAM && uses(&((hipStream_t)each)->queue, module))
      return true;
  return uses(&default_queues[current_device], module);
}

static void drain(work_list *queue, int device) {
  for (const work *item = queue->first; item; item = item->next) {
    if (!item->function)
      stamp_event(item->event);
    else if (!faults[device])
      faults[device] = run_launch(item);
  }
  work_clear(queue);
}

/* The default stream goes last, so that work which takes it to have gone first shows. */
void drain_device(int device) {
  for (object *each = objects; each; each = each->next)
    if (each->is == STREAM && each->device == device)
      drain(&((hipStream_t)each)->queue, device);
  drain(&default_queues[device], device);
}

static hipError_t report_fault(void) {
  const char *fault = faults[current_device];
  faults[current_device] = NULL;
  RULE(!fault, hipErrorLaunchFailure, "%s", fault);
  return hipSuccess;
}

hipError_t finish_stream(hipStream_t stream) {
  work_list *queue = NULL;
  PASS_ON(queue_of(stream, &queue));
  if (capture_of(stream))
    return forbid_in_capture(hipErrorStreamCaptureUnsupported, "waiting for the stream");
  drain(queue, current_device);
  return report_fault();
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  ENTER();
  return finish_stream(stream);
}

hipError_t hipDeviceSynchronize(void) {
  ENTER();
  PASS_ON(forbid_in_capture(hipErrorStreamCaptureUnsupported, "waiting for the device"));
  drain_device(current_device);
  return report_fault();
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  ENTER();
  *stream = object_create(STREAM, sizeof **stream);
  (*stream)->blocking = flags != hipStreamNonBlocking;
  return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  ENTER_REGARDLESS();
  PASS_ON(check_live(stream, STREAM));
  RULE(!stream->capture, hipErrorIllegalState, "the stream is still capturing");
  drain(&stream->queue, stream->base.device);
  object_destroy(stream);
  return planned;
}
