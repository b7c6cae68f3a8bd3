/* One tensor's memory on the device, between two guard zones, with images of it on the host. */
#ifndef KILN_TOOLS_BUFFER_H
#define KILN_TOOLS_BUFFER_H

#include "status.h"

enum { GUARD_BYTES = 4096 };

typedef struct buffer {
  const kiln_operand *tensor;
  size_t lead, bytes;    /* before the first element; in all */
  unsigned char *before; /* on the host: what a run starts from; NULL where that is all `poison` */
  unsigned char *after;  /* on the host: what a run left, once fetched */
  void *device;
  void *known;  /* on the device: what it should hold after a run, once that is known */
  bool written; /* some output is this memory */
  unsigned char poison;
} buffer;

/* An input's `before` holds sentinels, and is the caller's to fill. */
outcome buffer_create(kiln_device *device, const kiln_operand *tensor, bool input, buffer *made);
void buffer_destroy(kiln_device *device, buffer *gone);
/* Gives the device what a run starts from. */
outcome buffer_reset(kiln_device *device, const buffer *which);
outcome buffer_fetch(kiln_device *device, buffer *which);

static inline void *first_element(const buffer *which, void *image) {
  return (unsigned char *)image + which->lead;
}

#endif
