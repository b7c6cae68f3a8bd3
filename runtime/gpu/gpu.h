/* One open GPU. */
#ifndef KILN_RUNTIME_GPU_H
#define KILN_RUNTIME_GPU_H

#include <pthread.h>

#include "device.h"
#include "gpu/driver.h"
#include "kiln/error.h"

typedef struct kiln_gpu {
  const kiln_driver *driver;
  gpu_device handle;
  uintptr_t context;
  bool native;   /* it runs its target's machine code, and needs no PTX */
  bool overlaps; /* its target's kernels can wait for an overlapped launch */
  pthread_mutex_t lock;
  struct kiln_module *modules;
} kiln_gpu;

extern const kiln_backend kiln_gpu_backend;

/* Calls a function of the table. `what` completes "cannot ...". */
#define GPU_CALL(gpu, what, function, ...)                                                         \
  kiln_driver_check((gpu)->driver, (gpu)->driver->function(__VA_ARGS__), what)
/* Whether a call succeeded, where its failure is not to be reported. */
#define GPU_QUIETLY(gpu, function, ...)                                                            \
  kiln_driver_succeeded((gpu)->driver, (gpu)->driver->function(__VA_ARGS__))

/* Sets `status` to an expression that is evaluated with the GPU current. The caller's own device
 * is current again afterwards. */
#define WITH_GPU(gpu, status, expression)                                                          \
  do {                                                                                             \
    uintptr_t callers = 0;                                                                         \
    (status) = kiln_gpu_enter(gpu, &callers);                                                      \
    if ((status) == KILN_OK)                                                                       \
      (status) = kiln_gpu_leave(gpu, callers, expression);                                         \
  } while (0)

static inline kiln_status kiln_gpu_enter(const kiln_gpu *gpu, uintptr_t *callers) {
  KILN_TRY(GPU_CALL(gpu, "find the current device", get_current, callers));
  return *callers == gpu->context ? KILN_OK
                                  : GPU_CALL(gpu, "select the device", set_current, gpu->context);
}

/* An earlier failure is the one to report. */
static inline kiln_status kiln_gpu_leave(const kiln_gpu *gpu, uintptr_t callers,
                                         kiln_status status) {
  if (callers == gpu->context)
    return status;
  if (status == KILN_OK)
    return GPU_CALL(gpu, "restore the caller's device", set_current, callers);
  GPU_QUIETLY(gpu, set_current, callers);
  return status;
}

/* These two need the GPU to be current. */
kiln_status kiln_gpu_function(kiln_gpu *gpu, const kiln_image *image, const char *instance,
                              const char *kernel, void **function);
kiln_status kiln_gpu_time(const kiln_gpu *gpu, kiln_sample_runs *runs, const void *context,
                          int samples, double *microseconds);

/* Gives up the GPU's modules. It can unload them only if the GPU is `current`. */
void kiln_gpu_unload(kiln_gpu *gpu, bool current);

#endif
