/* How the command fails: a message, and an exit status. */
#ifndef KILN_TOOLS_STATUS_H
#define KILN_TOOLS_STATUS_H

#include <inttypes.h>

#include "kiln/kiln.h"

typedef enum outcome { SUCCEEDED = 0, FAILED = 1, BAD_INPUT = 2 } outcome;

/* The arguments may include the previous message. */
__attribute__((format(printf, 1, 2))) void set_failure(const char *format, ...);
const char *last_failure(void);

#define FAIL(how, ...) (set_failure(__VA_ARGS__), (how))

#define TRY(call)                                                                                  \
  do {                                                                                             \
    const outcome tried = (call);                                                                  \
    if (tried != SUCCEEDED)                                                                        \
      return tried;                                                                                \
  } while (0)

/* The outcome of a library call, with the library's message. */
static inline outcome from_kiln(kiln_status status) {
  if (status == KILN_OK)
    return SUCCEEDED;
  const bool asked_wrongly = status != KILN_OUT_OF_MEMORY && status != KILN_DEVICE_ERROR;
  return FAIL(asked_wrongly ? BAD_INPUT : FAILED, "%s", kiln_last_error());
}

#define TRY_KILN(call) TRY(from_kiln(call))

/* Exits if an allocation gave NULL. */
__attribute__((returns_nonnull)) void *or_exit(void *memory);
/* Zeroed memory for the command's own small needs. Without it the command exits. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
__attribute__((format(printf, 1, 2), returns_nonnull)) char *format_text(const char *format, ...);

#endif
