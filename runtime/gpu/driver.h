/* The part of HIP's module API that Kiln uses, as a table bound at run time: to libamdhip64 on
 * AMD, and to the CUDA driver, whose functions have the same shapes, on NVIDIA. */
#ifndef KILN_RUNTIME_GPU_DRIVER_H
#define KILN_RUNTIME_GPU_DRIVER_H

#include "kiln/pack.h"
#include "kiln/tensor_map.h"

/* Numbers that both drivers share. */
enum { GPU_SUCCESS = 0, GPU_OUT_OF_MEMORY = 2, GPU_CAPTURE_THREAD_LOCAL = 1 };

/* Field, HIP's name, CUDA's name, parameters. Each returns an error number. */
#define KILN_DRIVER_FUNCTIONS(X)                                                                   \
  X(init, hipInit, cuInit, (unsigned))                                                             \
  X(device_count, hipGetDeviceCount, cuDeviceGetCount, (int *))                                    \
  X(device_name, hipDeviceGetName, cuDeviceGetName, (char *, int, int))                            \
  X(attribute, hipDeviceGetAttribute, cuDeviceGetAttribute, (int *, int, int))                     \
  X(device_wait, hipDeviceSynchronize, cuCtxSynchronize, (void))                                   \
  X(module_load, hipModuleLoadData, cuModuleLoadData, (void **, const void *))                     \
  X(module_unload, hipModuleUnload, cuModuleUnload, (void *))                                      \
  X(function, hipModuleGetFunction, cuModuleGetFunction, (void **, void *, const char *))          \
  X(launch, hipModuleLaunchKernel, cuLaunchKernel,                                                 \
    (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,         \
     void **, void **))                                                                            \
  X(alloc, hipMalloc, cuMemAlloc_v2, (void **, size_t))                                            \
  X(free, hipFree, cuMemFree_v2, (void *))                                                         \
  X(upload, hipMemcpyHtoD, cuMemcpyHtoD_v2, (void *, void *, size_t))                              \
  X(download, hipMemcpyDtoH, cuMemcpyDtoH_v2, (void *, void *, size_t))                            \
  X(duplicate, hipMemcpyDtoD, cuMemcpyDtoD_v2, (void *, void *, size_t))                           \
  X(fill, hipMemsetD8, cuMemsetD8_v2, (void *, unsigned char, size_t))                             \
  X(stream_create, hipStreamCreateWithFlags, cuStreamCreate, (void **, unsigned))                  \
  X(stream_destroy, hipStreamDestroy, cuStreamDestroy_v2, (void *))                                \
  X(stream_wait, hipStreamSynchronize, cuStreamSynchronize, (void *))                              \
  X(event_create, hipEventCreateWithFlags, cuEventCreate, (void **, unsigned))                     \
  X(event_destroy, hipEventDestroy, cuEventDestroy_v2, (void *))                                   \
  X(event_record, hipEventRecord, cuEventRecord, (void *, void *))                                 \
  X(event_elapsed, hipEventElapsedTime, cuEventElapsedTime, (float *, void *, void *))             \
  X(capture_begin, hipStreamBeginCapture, cuStreamBeginCapture_v2, (void *, int))                  \
  X(capture_end, hipStreamEndCapture, cuStreamEndCapture, (void *, void **))                       \
  X(graph_instantiate, hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags,                  \
    (void **, void *, unsigned long long))                                                         \
  X(graph_launch, hipGraphLaunch, cuGraphLaunch, (void *, void *))                                 \
  X(graph_destroy, hipGraphDestroy, cuGraphDestroy, (void *))                                      \
  X(graph_exec_destroy, hipGraphExecDestroy, cuGraphExecDestroy, (void *))

/* The numbers of the attributes that Kiln reads. */
typedef struct kiln_attributes {
  int units, cache_bytes, memory_khz, bus_bits; /* -1 for one not to be trusted */
} kiln_attributes;

/* One vendor: the table, and the few things that it does in its own way. */
typedef struct kiln_driver {
  const char *name;
  kiln_family family;
  const char *const *libraries; /* sonames, newest first, ending in NULL */
  kiln_attributes attributes;
  bool (*bind)(struct kiln_driver *driver, void *library); /* its own functions */
  const char *(*describe_error)(int error);
  /* The device's exact architecture, such as "gfx942" or "sm_90". */
  int (*architecture)(int ordinal, char *name, size_t size);
  /* A context is what makes a device current: the primary context, or on HIP the ordinal. */
  int (*retain)(uintptr_t *context, int ordinal);
  int (*release)(int ordinal);
  int (*get_current)(uintptr_t *context);
  int (*set_current)(uintptr_t context);
  int (*allow_shared)(void *function, int bytes);
  /* A launch in clusters, or one that may start before the stream's last has ended. This and the
   * next are NULL in a driver that lacks them. */
  int (*launch_with)(void *function, const kiln_launch_info *info, int cluster, bool overlaps,
                     void *stream, void **params);
  int (*encode_map)(kiln_tensor_map *map);
  bool captures_overlaps; /* in a graph */

  kiln_status status; /* of loading it */
  char failure[256];
#define KILN_DRIVER_FIELD(field, hip, cuda, parameters) int(*field) parameters;
  KILN_DRIVER_FUNCTIONS(KILN_DRIVER_FIELD)
} kiln_driver;

extern kiln_driver kiln_hip_driver, kiln_cuda_driver;

/* Loads and initialises a vendor's library, the first time that it is asked for. */
kiln_status kiln_driver_find(const char *vendor, const kiln_driver **driver);
/* Sets a function pointer from dlsym. On failure it notes the symbol in the driver. */
bool kiln_bind_symbol(kiln_driver *driver, void *library, const char *symbol, void *pointer);
/* Turns an error number into a status. `what` completes "cannot ...". */
kiln_status kiln_driver_check(const kiln_driver *driver, int error, const char *what);

#endif
