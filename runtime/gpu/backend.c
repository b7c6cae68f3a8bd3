/* The GPU back end, the same for both vendors. */
#include <stdlib.h>

#include "gpu/gpu.h"
#include "gpu/service.h"

static void gpu_close(kiln_device *device) {
  kiln_gpu *gpu = device->gpu;
  uintptr_t callers = 0;
  const bool entered = kiln_gpu_enter(gpu, &callers) == KILN_OK;
  kiln_gpu_unload(gpu, entered);
  if (entered)
    kiln_gpu_leave(gpu, callers, KILN_OK);
  if (gpu->driver->release)
    GPU_QUIETLY(gpu, release, gpu->handle);
  pthread_mutex_destroy(&gpu->lock);
  free(gpu);
}

/* A driver knows a pointer's device, so it is asked even if that cannot be made current. */
static void gpu_free(kiln_device *device, void *memory) {
  const kiln_gpu *gpu = device->gpu;
  uintptr_t callers = 0;
  const bool entered = kiln_gpu_enter(gpu, &callers) == KILN_OK;
  GPU_QUIETLY(gpu, free, memory);
  if (entered)
    kiln_gpu_leave(gpu, callers, KILN_OK);
}

static kiln_status gpu_alloc(kiln_device *device, size_t bytes, void **memory) {
  const kiln_gpu *gpu = device->gpu;
  uintptr_t callers = 0;
  KILN_TRY(kiln_gpu_enter(gpu, &callers));
  void *made = NULL;
  const kiln_status allocated = GPU_CALL(gpu, "allocate", alloc, &made, bytes);
  const kiln_status status = kiln_gpu_leave(gpu, callers, allocated);
  if (status == KILN_OK) {
    *memory = made;
    return KILN_OK;
  }
  if (allocated == KILN_OK)
    GPU_QUIETLY(gpu, free, made);
  return KILN_FAIL(status, "%s, for %zu bytes", kiln_last_error(), bytes);
}

/* A driver may return from a copy or a fill before the device has done it. */
static kiln_status then_wait(const kiln_gpu *gpu, kiln_status status) {
  return status != KILN_OK ? status : GPU_CALL(gpu, "finish the default stream", stream_wait, NULL);
}

static kiln_status gpu_copy(kiln_device *device, kiln_direction direction, void *to,
                            const void *from, size_t bytes) {
  const kiln_gpu *gpu = device->gpu;
  int (*const copies[])(void *, void *, size_t) = {[KILN_TO_DEVICE] = gpu->driver->upload,
                                                   [KILN_TO_HOST] = gpu->driver->download,
                                                   [KILN_WITHIN_DEVICE] = gpu->driver->duplicate};
  kiln_status status = KILN_OK;
  WITH_GPU(gpu, status,
           then_wait(gpu, kiln_driver_check(gpu->driver, copies[direction](to, (void *)from, bytes),
                                            "copy")));
  return status;
}

static kiln_status gpu_fill(kiln_device *device, void *to, uint8_t byte, size_t bytes) {
  const kiln_gpu *gpu = device->gpu;
  kiln_status status = KILN_OK;
  WITH_GPU(gpu, status, then_wait(gpu, GPU_CALL(gpu, "fill", fill, to, byte, bytes)));
  return status;
}

static kiln_status gpu_wait(kiln_device *device, void *stream) {
  kiln_status status = KILN_OK;
  WITH_GPU(device->gpu, status, GPU_CALL(device->gpu, "finish the stream", stream_wait, stream));
  return status;
}

static kiln_status launch_all(const kiln_gpu *gpu, const kiln_ready_launch *launches, int count,
                              void *args, void *stream) {
  for (const kiln_ready_launch *launch = launches; launch < launches + count; launch++) {
    const bool overlaps = launch->overlaps && gpu->overlaps;
    if (overlaps || launch->cluster > 1)
      KILN_TRY(GPU_CALL(gpu, "launch a kernel", launch_with, launch->entry.gpu, &launch->info,
                        launch->cluster, overlaps, stream, &args));
    else
      KILN_TRY(GPU_CALL(gpu, "launch a kernel", launch, launch->entry.gpu, &launch->info, stream,
                        &args));
  }
  return KILN_OK;
}

static kiln_status encode_all(const kiln_gpu *gpu, kiln_tensor_map *maps, int count) {
  if (!gpu->driver->encode_map)
    return KILN_FAIL(KILN_DEVICE_ERROR, "%s: the driver has no tensor maps", gpu->driver->name);
  for (int i = 0; i < count; i++)
    KILN_TRY(GPU_CALL(gpu, "encode a tensor map", encode_map, &maps[i]));
  return KILN_OK;
}

static kiln_status gpu_encode(kiln_device *device, kiln_tensor_map *maps, int count) {
  kiln_status status = KILN_OK;
  WITH_GPU(device->gpu, status, encode_all(device->gpu, maps, count));
  return status;
}

static kiln_status gpu_launch(kiln_device *device, const kiln_ready_launch *launches, int count,
                              void *args, void *stream) {
  kiln_status status = KILN_OK;
  WITH_GPU(device->gpu, status, launch_all(device->gpu, launches, count, args, stream));
  return status;
}

static kiln_status compare(kiln_device *device, kiln_compare_args args, uint32_t *differs) {
  kiln_gpu *gpu = device->gpu;
  const int64_t wanted = args.bytes / 16 / KILN_SERVICE_THREADS / 16 + 1, most = 1 << 16;
  kiln_ready_launch launch = {.info = {.blocks = (uint32_t)(wanted < most ? wanted : most),
                                       .threads_per_block = KILN_SERVICE_THREADS}};
  KILN_TRY(kiln_gpu_function(gpu, &device->target->service, "kiln_service", "compare",
                             &launch.entry.gpu));
  KILN_TRY(GPU_CALL(gpu, "fill", fill, args.differs, 0, sizeof *differs));
  KILN_TRY(launch_all(gpu, &launch, 1, &args, NULL));
  return GPU_CALL(gpu, "copy", download, differs, args.differs, sizeof *differs);
}

static kiln_status gpu_equal(kiln_device *device, const void *a, const void *b, size_t bytes,
                             bool *equal) {
  void *flag = NULL;
  uint32_t differs = 1;
  kiln_status status = gpu_alloc(device, sizeof differs, &flag);
  if (status == KILN_OK)
    WITH_GPU(device->gpu, status,
             compare(device, (kiln_compare_args){a, b, (int64_t)bytes, flag}, &differs));
  kiln_free(device, flag);
  *equal = !differs;
  return status;
}

static kiln_status load(kiln_device *device, const kiln_instance *instance,
                        kiln_ready_launch *launch) {
  kiln_gpu *gpu = device->gpu;
  KILN_TRY(kiln_gpu_function(gpu, &instance->image, instance->info.name, launch->info.kernel,
                             &launch->entry.gpu));
  if (launch->info.shared_bytes == 0 || !gpu->driver->allow_shared)
    return KILN_OK;
  pthread_mutex_lock(&gpu->lock);
  const kiln_status status = GPU_CALL(gpu, "raise the shared memory limit", allow_shared,
                                      launch->entry.gpu, (int)launch->info.shared_bytes);
  pthread_mutex_unlock(&gpu->lock);
  return status;
}

static kiln_status gpu_load(kiln_device *device, const kiln_instance *instance, int kernel,
                            kiln_ready_launch *launch) {
  (void)kernel;
  kiln_status status = KILN_OK;
  WITH_GPU(device->gpu, status, load(device, instance, launch));
  return status;
}

static kiln_status gpu_time(kiln_device *device, kiln_sample_runs *runs, const void *context,
                            int samples, double *microseconds) {
  kiln_status status = KILN_OK;
  WITH_GPU(device->gpu, status, kiln_gpu_time(device->gpu, runs, context, samples, microseconds));
  return status;
}

const kiln_backend kiln_gpu_backend = {.close = gpu_close,
                                       .alloc = gpu_alloc,
                                       .free = gpu_free,
                                       .copy = gpu_copy,
                                       .fill = gpu_fill,
                                       .equal = gpu_equal,
                                       .wait = gpu_wait,
                                       .load = gpu_load,
                                       .encode = gpu_encode,
                                       .launch = gpu_launch,
                                       .time = gpu_time};
