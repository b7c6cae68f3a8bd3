/* Stream capture. Whatever mode is asked for, it holds every thread and device to the strictest. */
#include "hip/stand_in/internal.h"

hipGraph_t capture_of(hipStream_t stream) {
  return stream ? stream->capture : NULL;
}

hipError_t forbid_in_capture(hipError_t error, const char *what) {
  bool capturing = false;
  for (object *each = objects; each; each = each->next)
    if (each->is == STREAM && capture_of((hipStream_t)each))
      capturing = ((hipStream_t)each)->spoiled = true;
  RULE(!capturing, error, "%s is not allowed during a capture", what);
  return hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
  (void)mode;
  ENTER();
  PASS_ON(check_here(stream, STREAM));
  RULE(!stream->capture, hipErrorIllegalState, "the stream is already capturing");
  stream->capture = object_create(GRAPH, sizeof *stream->capture);
  stream->spoiled = false;
  return hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status) {
  ENTER();
  if (stream)
    PASS_ON(check_live(stream, STREAM));
  *status = !capture_of(stream) ? hipStreamCaptureStatusNone
            : stream->spoiled   ? hipStreamCaptureStatusInvalidated
                                : hipStreamCaptureStatusActive;
  return hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph) {
  ENTER();
  PASS_ON(check_live(stream, STREAM));
  RULE(stream->capture, hipErrorIllegalState, "the stream is not capturing");
  *graph = stream->spoiled ? NULL : stream->capture;
  if (stream->spoiled) {
    work_clear(&stream->capture->launches);
    object_destroy(stream->capture);
  }
  stream->capture = NULL;
  RULE(*graph, hipErrorStreamCaptureInvalidated, "a forbidden call spoiled the capture");
  return hipSuccess;
}
