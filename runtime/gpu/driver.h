/* The part of HIP's module API that Kiln uses, as a table bound at run time: to libamdhip64 on
 * AMD, and to the CUDA driver, whose functions have the same shapes, on NVIDIA. */
#ifndef KILN_RUNTIME_GPU_DRIVER_H
#define KILN_RUNTIME_GPU_DRIVER_H

#include "kiln/pack.h"
#include "kiln/tensor_map.h"

/* Numbers that both drivers share. */
enum { GPU_SUCCESS = 0, GPU_OUT_OF_MEMORY = 2, GPU_STREAM_NON_BLOCKING = 1, GPU_EVENT_TIMED = 0 };

/* These have names so that a test can put the vendor's own types in their places. */
typedef void *gpu_module, *gpu_function, *gpu_stream, *gpu_event, *gpu_graph, *gpu_replay;
typedef void *gpu_source; /* of a copy, which only later headers declare const */
typedef int gpu_device, gpu_attribute;

/* Field, HIP's name, CUDA's name, parameters. Each returns an error number. */
#define KILN_DRIVER_FUNCTIONS(X)                                                                   \
  X(init, hipInit, cuInit, (unsigned))                                                             \
  X(device_count, hipGetDeviceCount, cuDeviceGetCount, (int *))                                    \
  X(device_at, hipDeviceGet, cuDeviceGet, (gpu_device *, int))                                     \
  X(device_name, hipDeviceGetName, cuDeviceGetName, (char *, int, gpu_device))                     \
  X(attribute, hipDeviceGetAttribute, cuDeviceGetAttribute, (int *, gpu_attribute, gpu_device))    \
  X(device_wait, hipDeviceSynchronize, cuCtxSynchronize, (void))                                   \
  X(module_load, hipModuleLoadData, cuModuleLoadData, (gpu_module *, const void *))                \
  X(module_unload, hipModuleUnload, cuModuleUnload, (gpu_module))                                  \
  X(function, hipModuleGetFunction, cuModuleGetFunction,                                           \
    (gpu_function *, gpu_module, const char *))                                                    \
  X(launch_grid, hipModuleLaunchKernel, cuLaunchKernel,                                            \
    (gpu_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,           \
     gpu_stream, void **, void **))                                                                \
  X(alloc, hipMalloc, cuMemAlloc_v2, (void **, size_t))                                            \
  X(free, hipFree, cuMemFree_v2, (void *))                                                         \
  X(upload, hipMemcpyHtoD, cuMemcpyHtoD_v2, (void *, gpu_source, size_t))                          \
  X(download, hipMemcpyDtoH, cuMemcpyDtoH_v2, (void *, void *, size_t))                            \
  X(duplicate, hipMemcpyDtoD, cuMemcpyDtoD_v2, (void *, void *, size_t))                           \
  X(fill, hipMemsetD8, cuMemsetD8_v2, (void *, unsigned char, size_t))                             \
  X(stream_create, hipStreamCreateWithFlags, cuStreamCreate, (gpu_stream *, unsigned))             \
  X(stream_destroy, hipStreamDestroy, cuStreamDestroy_v2, (gpu_stream))                            \
  X(stream_wait, hipStreamSynchronize, cuStreamSynchronize, (gpu_stream))                          \
  X(event_create, hipEventCreateWithFlags, cuEventCreate, (gpu_event *, unsigned))                 \
  X(event_destroy, hipEventDestroy, cuEventDestroy_v2, (gpu_event))                                \
  X(event_record, hipEventRecord, cuEventRecord, (gpu_event, gpu_stream))                          \
  X(event_elapsed, hipEventElapsedTime, cuEventElapsedTime, (float *, gpu_event, gpu_event))       \
  X(graph_instantiate, hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags,                  \
    (gpu_replay *, gpu_graph, unsigned long long))                                                 \
  X(graph_launch, hipGraphLaunch, cuGraphLaunch, (gpu_replay, gpu_stream))                         \
  X(graph_destroy, hipGraphDestroy, cuGraphDestroy, (gpu_graph))                                   \
  X(graph_exec_destroy, hipGraphExecDestroy, cuGraphExecDestroy, (gpu_replay))

/* The numbers of the attributes that Kiln reads. */
typedef struct kiln_attributes {
  int units, wave, cache_bytes, memory_khz, bus_bits, shared_bytes; /* -1 for one not to be read */
} kiln_attributes;

/* One vendor: the table, and the few things that it does in its own way. */
typedef struct kiln_driver {
  const char *name;
  kiln_family family;
  const char *const *libraries; /* sonames, newest first, ending in NULL */
  kiln_attributes attributes;
  bool (*bind)(struct kiln_driver *driver, void *library); /* its own functions */
  int (*after_init)(void);                                 /* may be NULL */
  const char *(*describe_error)(int error);
  /* Clears the thread's last error. NULL in a driver that keeps none. */
  int (*forget_error)(void);
  /* The device's exact architecture, such as "gfx942" or "sm_90". */
  int (*architecture)(gpu_device device, char *name, size_t size);
  /* A context is what makes a device current: the primary context, or on HIP the ordinal. */
  int (*retain)(uintptr_t *context, gpu_device device);
  int (*release)(gpu_device device);
  int (*get_current)(uintptr_t *context);
  int (*set_current)(uintptr_t context);
  int (*allow_shared)(void *function, int bytes); /* one call at a time on a GPU */
  int (*launch)(gpu_function function, const kiln_launch_info *info, gpu_stream stream,
                void **params);
  /* Between these two, this thread's launches on the stream go into a graph, and do not run. The
   * graph may be NULL: with no launch, or where the driver cannot make one. */
  int (*record_begin)(gpu_stream stream);
  int (*record_end)(gpu_stream stream, gpu_graph *graph);
  /* A launch in clusters, or one that may start before the stream's last has ended. This and the
   * next are NULL in a driver that lacks them. */
  int (*launch_with)(void *function, const kiln_launch_info *info, int cluster, bool overlaps,
                     void *stream, void **params);
  int (*encode_map)(kiln_tensor_map *map);
  bool captures_overlaps; /* in a graph */
  bool keeps_images;      /* it reads an image's bytes for as long as the module lives */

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
/* A plain launch of a one-dimensional grid. */
int kiln_driver_launch(const kiln_driver *driver, gpu_function function,
                       const kiln_launch_info *info, gpu_stream stream, void **params);

/* Every error number goes through one of these two, or the caller's next check of the driver's last
 * error would find it. The first sets no message. In the second, `what` completes "cannot ...". */
bool kiln_driver_succeeded(const kiln_driver *driver, int error);
kiln_status kiln_driver_check(const kiln_driver *driver, int error, const char *what);

#endif
