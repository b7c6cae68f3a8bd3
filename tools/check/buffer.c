#include "check/buffer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* All ones is NaN in most float types. Inputs' gaps differ from that, so that copying a gap shows.
 */
enum { FLOAT_POISON = 0xff, INTEGER_POISON = 0xa5, INPUT_POISON = 0x7f };

static outcome host_image(const buffer *which, unsigned char **image) {
  const size_t huge_page = (size_t)2 << 20;
  void *pages = NULL;
  if (posix_memalign(&pages, which->bytes >= huge_page ? huge_page : KILN_ALIGNMENT,
                     which->bytes) != 0)
    return FAIL(FAILED, "%s: cannot allocate %zu bytes on the host", which->tensor->name,
                which->bytes);
  if (which->bytes >= huge_page)
    madvise(pages, which->bytes, MADV_HUGEPAGE);
  *image = pages;
  return SUCCEEDED;
}

outcome buffer_create(kiln_device *device, const kiln_operand *tensor, bool input, buffer *made) {
  *made = (buffer){.tensor = tensor, .written = !input};
  made->lead = GUARD_BYTES + (size_t)kiln_type_bytes(tensor->type, tensor->offset) % KILN_ALIGNMENT;
  made->bytes = made->lead + (size_t)kiln_type_bytes(tensor->type, tensor->span) + GUARD_BYTES;
  made->poison = kiln_type_is_integer(tensor->type) ? INTEGER_POISON : FLOAT_POISON;
  if (from_kiln(kiln_alloc(device, made->bytes, &made->device)) != SUCCEEDED)
    return FAIL(FAILED, "%s: %s", tensor->name, last_failure());
  if (!input)
    return SUCCEEDED;
  made->poison = INPUT_POISON;
  TRY(host_image(made, &made->before));
  memset(made->before, made->poison, made->bytes);
  return SUCCEEDED;
}

void buffer_destroy(kiln_device *device, buffer *gone) {
  kiln_free(device, gone->device);
  kiln_free(device, gone->known);
  free(gone->before);
  free(gone->after);
}

outcome buffer_reset(kiln_device *device, const buffer *which) {
  return from_kiln(which->before ? kiln_upload(device, which->device, which->before, which->bytes)
                                 : kiln_fill(device, which->device, which->poison, which->bytes));
}

outcome buffer_fetch(kiln_device *device, buffer *which) {
  if (!which->after)
    TRY(host_image(which, &which->after));
  return from_kiln(kiln_download(device, which->after, which->device, which->bytes));
}
