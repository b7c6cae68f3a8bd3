/* The live handles, and the device that each belongs to. */
#include "hip/stand_in/internal.h"

static const char *const names[] = {
    [MEMORY] = "memory", [MODULE] = "module", [FUNCTION] = "function",      [STREAM] = "stream",
    [EVENT] = "event",   [GRAPH] = "graph",   [REPLAY] = "executable graph"};

object *objects;

void *zeroed(size_t bytes) {
  void *memory = calloc(1, bytes);
  if (!memory)
    abort();
  return memory;
}

void *object_create(kind is, size_t bytes) {
  object *made = zeroed(bytes);
  *made = (object){objects, is, current_device};
  tally.objects += is != FUNCTION;
  return objects = made;
}

void object_destroy(void *handle) {
  object **link = &objects, *gone = handle;
  while (*link != gone)
    link = &(*link)->next;
  *link = gone->next;
  tally.objects -= gone->is != FUNCTION;
  free(gone);
}

hipError_t check_live(const void *handle, kind is) {
  const object *found = objects;
  while (found && found != handle)
    found = found->next;
  RULE(found && found->is == is, hipErrorInvalidHandle, "the handle is no live %s", names[is]);
  return hipSuccess;
}

hipError_t check_here(const void *handle, kind is) {
  PASS_ON(check_live(handle, is));
  const int device = ((const object *)handle)->device;
  RULE(device == current_device, hipErrorInvalidDevice,
       "the %s belongs to device %d, but device %d is current", names[is], device, current_device);
  return hipSuccess;
}
