/* Kiln declares HIP's functions, numbers and layouts for itself. They must be the real header's. */
/* ctest: links=kiln_hip_headers */
#include <hip/hip_runtime_api.h>

#include "gpu/hip.h"
#include "support/test.h"

#define CHECK_SAME_PLACE(ours, theirs)                                                             \
  CHECK_EQUAL(offsetof(hip_kernel_node, ours), offsetof(hipKernelNodeParams, theirs));             \
  CHECK_PASSED_AS(((hip_kernel_node *)0)->ours, ((hipKernelNodeParams *)0)->theirs)
#define CHECK_PASSED_AS(ours, theirs)                                                              \
  CHECK_EQUAL(sizeof(__typeof__(ours)), sizeof(__typeof__(theirs)))

TEST(numbers) {
  CHECK_EQUAL(GPU_SUCCESS, hipSuccess);
  CHECK_EQUAL(GPU_OUT_OF_MEMORY, hipErrorOutOfMemory);
  CHECK_EQUAL(GPU_STREAM_NON_BLOCKING, hipStreamNonBlocking);
  CHECK_EQUAL(GPU_EVENT_TIMED, hipEventDefault);
  CHECK_EQUAL(HIP_INVALID_DEVICE_FUNCTION, hipErrorInvalidDeviceFunction);
  CHECK_EQUAL(HIP_NOT_CAPTURING, hipStreamCaptureStatusNone);
  const kiln_attributes attributes = KILN_HIP_ATTRIBUTES;
  CHECK_EQUAL(attributes.units, hipDeviceAttributeMultiprocessorCount);
  CHECK_EQUAL(attributes.wave, hipDeviceAttributeWarpSize);
  CHECK(attributes.cache_bytes < 0 && attributes.memory_khz < 0 && attributes.bus_bits < 0);
}

TEST(layouts) {
  CHECK_EQUAL(HIP_OLD_ARCH_NAME_AT, offsetof(hipDeviceProp_t, gcnArchName));
  CHECK(HIP_PROPERTIES_BYTES >= sizeof(hipDeviceProp_t));
  CHECK_PASSED_AS(hip_kernel_node, hipKernelNodeParams);
  CHECK_SAME_PLACE(block, blockDim);
  CHECK_SAME_PLACE(extra, extra);
  CHECK_SAME_PLACE(function, func);
  CHECK_SAME_PLACE(grid, gridDim);
  CHECK_SAME_PLACE(params, kernelParams);
  CHECK_SAME_PLACE(shared_bytes, sharedMemBytes);
}

/* Kiln's name for a type, and HIP's. */
#define TYPES(X)                                                                                   \
  X(gpu_module, hipModule_t)                                                                       \
  X(gpu_function, hipFunction_t)                                                                   \
  X(gpu_stream, hipStream_t)                                                                       \
  X(gpu_event, hipEvent_t)                                                                         \
  X(gpu_graph, hipGraph_t)                                                                         \
  X(gpu_replay, hipGraphExec_t)                                                                    \
  X(gpu_device, hipDevice_t)                                                                       \
  X(gpu_attribute, hipDeviceAttribute_t)                                                           \
  X(gpu_error, hipError_t)                                                                         \
  X(hip_node, hipGraphNode_t)                                                                      \
  X(hip_capture_status, hipStreamCaptureStatus)                                                    \
  X(hip_kernel_node, hipKernelNodeParams)

typedef int gpu_error;

TEST(types) {
#define SAME_SIZE(ours, theirs) CHECK_PASSED_AS(ours, theirs);
  TYPES(SAME_SIZE)
}

#define CHECK_DECLARED(name, result, parameters)                                                   \
  CHECK_THAT(__builtin_types_compatible_p(__typeof__(name), result parameters),                    \
             "HIP does not declare %s%s", #name, #parameters);

/* With HIP's types under Kiln's names, each row of the tables is HIP's own declaration. */
TEST(functions) {
#pragma GCC diagnostic ignored "-Wshadow"
#define RENAME(ours, theirs) typedef theirs ours;
  TYPES(RENAME)
#define SHARED_ROW(field, hip, cuda, parameters) CHECK_DECLARED(hip, gpu_error, parameters)
#define OWN_ROW(field, name, parameters) CHECK_DECLARED(name, gpu_error, parameters)
  KILN_DRIVER_FUNCTIONS(SHARED_ROW)
  KILN_HIP_FUNCTIONS(OWN_ROW)
  CHECK_DECLARED(hipGetErrorString, const char *, (gpu_error))
  CHECK_DECLARED(hipGetDeviceProperties, gpu_error, (hipDeviceProp_t *, gpu_device))
}
