/* Times runs by replaying them as a graph, so that gaps between launches are not counted. */
#include "gpu/gpu.h"

typedef struct timer {
  kiln_sample_runs *runs;
  const void *context;
  void *stream, *start, *stop, *graph, *replay;
} timer;

static kiln_status prepare(const kiln_gpu *gpu, timer *t) {
  /* Capturing a blocking stream would fail other threads' work on the default one. This stream
   * follows that work only by waiting for it here. */
  KILN_TRY(GPU_CALL(gpu, "finish the default stream", stream_wait, NULL));
  KILN_TRY(GPU_CALL(gpu, "create a stream", stream_create, &t->stream, GPU_STREAM_NON_BLOCKING));
  KILN_TRY(GPU_CALL(gpu, "create an event", event_create, &t->start, GPU_EVENT_TIMED));
  KILN_TRY(GPU_CALL(gpu, "create an event", event_create, &t->stop, GPU_EVENT_TIMED));
  KILN_TRY(GPU_CALL(gpu, "begin a graph", record_begin, t->stream));
  const kiln_status status = t->runs(t->context, t->stream);
  if (status != KILN_OK) {
    GPU_QUIETLY(gpu, record_end, t->stream, &t->graph);
    return status;
  }
  KILN_TRY(GPU_CALL(gpu, "end a graph", record_end, t->stream, &t->graph));
  return t->graph ? GPU_CALL(gpu, "instantiate a graph", graph_instantiate, &t->replay, t->graph, 0)
                  : KILN_OK;
}

/* With no graph, the gaps between launches count. */
static kiln_status enqueue(const kiln_gpu *gpu, const timer *t) {
  return t->replay ? GPU_CALL(gpu, "launch a graph", graph_launch, t->replay, t->stream)
                   : t->runs(t->context, t->stream);
}

/* The first replay keeps the GPU busy while the timed one is enqueued, and warms it up. */
static kiln_status take_sample(const kiln_gpu *gpu, const timer *t, double *microseconds) {
  KILN_TRY(enqueue(gpu, t));
  KILN_TRY(GPU_CALL(gpu, "record an event", event_record, t->start, t->stream));
  KILN_TRY(enqueue(gpu, t));
  KILN_TRY(GPU_CALL(gpu, "record an event", event_record, t->stop, t->stream));
  KILN_TRY(GPU_CALL(gpu, "finish the timed runs", stream_wait, t->stream));
  float milliseconds = 0;
  KILN_TRY(GPU_CALL(gpu, "read an event", event_elapsed, &milliseconds, t->start, t->stop));
  *microseconds = milliseconds * 1e3;
  return KILN_OK;
}

kiln_status kiln_gpu_time(const kiln_gpu *gpu, kiln_sample_runs *runs, const void *context,
                          int samples, double *microseconds) {
  timer t = {.runs = runs, .context = context};
  kiln_status status = prepare(gpu, &t);
  for (int i = 0; i < samples && status == KILN_OK; i++)
    status = take_sample(gpu, &t, &microseconds[i]);
  /* Runs may still be queued, which use the graph and the caller's memory. */
  if (status != KILN_OK && t.stream)
    GPU_QUIETLY(gpu, stream_wait, t.stream);
  if (t.replay)
    GPU_QUIETLY(gpu, graph_exec_destroy, t.replay);
  if (t.graph)
    GPU_QUIETLY(gpu, graph_destroy, t.graph);
  if (t.stop)
    GPU_QUIETLY(gpu, event_destroy, t.stop);
  if (t.start)
    GPU_QUIETLY(gpu, event_destroy, t.start);
  if (t.stream)
    GPU_QUIETLY(gpu, stream_destroy, t.stream);
  return status;
}
