/* How the runtime and ops fail: a status to return, and a message for kiln_last_error. */
#ifndef KILN_ERROR_H
#define KILN_ERROR_H

#include <inttypes.h>

#include "kiln/kiln.h"

#define KILN_MAX_ERROR 1024 /* the bytes of a message */

/* The arguments may include the previous message. */
KILN_API __attribute__((format(printf, 1, 2), cold)) void kiln_set_error(const char *format, ...);

#define KILN_FAIL(status, ...) (kiln_set_error(__VA_ARGS__), (status))
#define KILN_NO_MEMORY() KILN_FAIL(KILN_OUT_OF_MEMORY, "out of host memory")

/* Returns KILN_INVALID with the message unless the condition holds. */
#define KILN_CHECK(condition, ...)                                                                 \
  do {                                                                                             \
    if (!(condition))                                                                              \
      return KILN_FAIL(KILN_INVALID, __VA_ARGS__);                                                 \
  } while (0)

#define KILN_NOT_NULL(pointer) KILN_CHECK(pointer, "%s: %s is NULL", __func__, #pointer)

/* Passes a failure on. */
#define KILN_TRY(call)                                                                             \
  do {                                                                                             \
    const kiln_status tried = (call);                                                              \
    if (tried != KILN_OK)                                                                          \
      return tried;                                                                                \
  } while (0)

/* So that a later release can give the words a meaning, this one insists that they are zero. */
#define KILN_CHECK_RESERVED(pointer, what)                                                         \
  for (size_t word = 0; word < sizeof(pointer)->reserved / sizeof(uint64_t); word++)               \
  KILN_CHECK((pointer)->reserved[word] == 0, "%s: reserved is not zero", what)

#endif
