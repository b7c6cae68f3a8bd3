/* What Kiln uses of HIP beyond the shared table. A test holds all of it to HIP's headers. */
#ifndef KILN_RUNTIME_GPU_HIP_H
#define KILN_RUNTIME_GPU_HIP_H

#include "gpu/driver.h"

enum { HIP_INVALID_DEVICE_FUNCTION = 98, HIP_NOT_CAPTURING = 0 };

/* hipDeviceProp_t grew in ROCm 6, under a new symbol. The old symbol keeps the old layout. */
enum { HIP_PROPERTIES_BYTES = 1472, HIP_ARCH_NAME_AT = 1160, HIP_OLD_ARCH_NAME_AT = 396 };

/* hipKernelNodeParams */
typedef struct hip_kernel_node {
  uint32_t block[3];
  void **extra;
  gpu_function function;
  uint32_t grid[3];
  void **params;
  unsigned shared_bytes;
} hip_kernel_node;

typedef void *hip_node;
typedef int hip_capture_status;

/* Field, name, parameters. Each returns an error number. */
#define KILN_HIP_FUNCTIONS(X)                                                                      \
  X(version, hipRuntimeGetVersion, (int *))                                                        \
  X(take_last_error, hipGetLastError, (void))                                                      \
  X(get_device, hipGetDevice, (int *))                                                             \
  X(set_device, hipSetDevice, (int))                                                               \
  X(is_capturing, hipStreamIsCapturing, (gpu_stream, hip_capture_status *))                        \
  X(graph_create, hipGraphCreate, (gpu_graph *, unsigned))                                         \
  X(graph_add, hipGraphAddKernelNode,                                                              \
    (hip_node *, gpu_graph, const hip_node *, size_t, const hip_kernel_node *))

/* HIP reports the L2 cache, but not the larger one behind it. */
#define KILN_HIP_ATTRIBUTES                                                                        \
  {.units = 63, .wave = 87, .cache_bytes = -1, .memory_khz = -1, .bus_bits = -1, .shared_bytes = -1}

#endif
