/* Device memory. It is the host's, so the sanitizer guards a kernel's accesses too. */
#include "hip/stand_in/internal.h"

enum { ALIGNMENT = 256 };

typedef struct allocation {
  object base;
  void *start;
  size_t bytes;
} allocation;

static allocation *allocation_at(const void *pointer) {
  for (object *each = objects; each; each = each->next) {
    allocation *found = (allocation *)each;
    if (each->is == MEMORY && (uintptr_t)pointer - (uintptr_t)found->start < found->bytes)
      return found;
  }
  return NULL;
}

static hipError_t check_range(const void *pointer, size_t bytes) {
  const allocation *found = allocation_at(pointer);
  RULE(found && bytes <= found->bytes - ((uintptr_t)pointer - (uintptr_t)found->start),
       hipErrorInvalidValue, "%zu bytes at %p are not within one allocation", bytes, pointer);
  return check_here(found, MEMORY);
}

hipError_t hipMalloc(void **memory, size_t bytes) {
  ENTER();
  PASS_ON(forbid_in_capture(hipErrorStreamCaptureUnsupported, "allocating"));
  *memory = NULL;
  if (bytes == 0)
    return hipSuccess;
  if (posix_memalign(memory, ALIGNMENT, bytes) != 0) {
    set_error(hipErrorOutOfMemory, "out of memory");
    return hipErrorOutOfMemory;
  }
  allocation *made = object_create(MEMORY, sizeof *made);
  made->start = *memory;
  made->bytes = bytes;
  return hipSuccess;
}

hipError_t hipFree(void *memory) {
  ENTER_REGARDLESS();
  PASS_ON(forbid_in_capture(hipErrorStreamCaptureUnsupported, "freeing"));
  if (!memory)
    return planned;
  allocation *gone = allocation_at(memory);
  RULE(gone && gone->start == memory, hipErrorInvalidValue, "no allocation starts at %p", memory);
  drain_device(gone->base.device);
  free(memory);
  object_destroy(gone);
  return planned;
}

/* Copies and fills take their turn on the default stream. */
static hipError_t begin_access(const void *on_device, size_t bytes) {
  PASS_ON(forbid_in_capture(hipErrorStreamCaptureImplicit, "copying or filling"));
  PASS_ON(check_range(on_device, bytes));
  return finish_stream(NULL);
}

hipError_t hipMemcpyHtoD(hipDeviceptr_t to, void *from, size_t bytes) {
  ENTER();
  PASS_ON(begin_access(to, bytes));
  memcpy(to, from, bytes);
  return hipSuccess;
}

hipError_t hipMemcpyDtoH(void *to, hipDeviceptr_t from, size_t bytes) {
  ENTER();
  PASS_ON(begin_access(from, bytes));
  memcpy(to, from, bytes);
  return hipSuccess;
}

hipError_t hipMemcpyDtoD(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes) {
  ENTER();
  PASS_ON(check_range(from, bytes));
  PASS_ON(begin_access(to, bytes));
  memcpy(to, from, bytes);
  return hipSuccess;
}

hipError_t hipMemsetD8(hipDeviceptr_t to, unsigned char byte, size_t bytes) {
  ENTER();
  PASS_ON(begin_access(to, bytes));
  memset(to, byte, bytes);
  return hipSuccess;
}
