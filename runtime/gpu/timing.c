/* Times runs by replaying them as a graph, so that gaps between launches are not counted. */
#include "gpu/gpu.h"

typedef struct timer {
  void *stream, *start, *stop, *graph, *replay;
} timer;

static kiln_status capture(const kiln_gpu *gpu, kiln_sample_runs *runs, const void *context,
                           timer *t) {
  KILN_TRY(GPU_CALL(gpu, "create a stream", stream_create, &t->stream, 0));
  KILN_TRY(GPU_CALL(gpu, "create an event", event_create, &t->start, 0));
  KILN_TRY(GPU_CALL(gpu, "create an event", event_create, &t->stop, 0));
  KILN_TRY(GPU_CALL(gpu, "begin a capture", capture_begin, t->stream, GPU_CAPTURE_THREAD_LOCAL));
  const kiln_status status = runs(context, t->stream);
  const int error = gpu->driver->capture_end(t->stream, &t->graph);
  KILN_TRY(status);
  KILN_TRY(kiln_driver_check(gpu->driver, error, "end a capture"));
  return GPU_CALL(gpu, "instantiate a graph", graph_instantiate, &t->replay, t->graph, 0);
}

/* The first replay keeps the GPU busy while the timed one is enqueued, and warms it up. */
static kiln_status take_sample(const kiln_gpu *gpu, const timer *t, double *microseconds) {
  KILN_TRY(GPU_CALL(gpu, "launch a graph", graph_launch, t->replay, t->stream));
  KILN_TRY(GPU_CALL(gpu, "record an event", event_record, t->start, t->stream));
  KILN_TRY(GPU_CALL(gpu, "launch a graph", graph_launch, t->replay, t->stream));
  KILN_TRY(GPU_CALL(gpu, "record an event", event_record, t->stop, t->stream));
  KILN_TRY(GPU_CALL(gpu, "finish the timed runs", stream_wait, t->stream));
  float milliseconds = 0;
  KILN_TRY(GPU_CALL(gpu, "read an event", event_elapsed, &milliseconds, t->start, t->stop));
  *microseconds = milliseconds * 1e3;
  return KILN_OK;
}

kiln_status kiln_gpu_time(const kiln_gpu *gpu, kiln_sample_runs *runs, const void *context,
                          int samples, double *microseconds) {
  timer t = {0};
  kiln_status status = capture(gpu, runs, context, &t);
  for (int i = 0; i < samples && status == KILN_OK; i++)
    status = take_sample(gpu, &t, &microseconds[i]);
  const kiln_driver *driver = gpu->driver;
  if (t.replay)
    driver->graph_exec_destroy(t.replay);
  if (t.graph)
    driver->graph_destroy(t.graph);
  if (t.stop)
    driver->event_destroy(t.stop);
  if (t.start)
    driver->event_destroy(t.start);
  if (t.stream)
    driver->stream_destroy(t.stream);
  return status;
}
