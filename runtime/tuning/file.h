/* A tuning file's bytes: reading them, and replacing them safely among other writers. */
#ifndef KILN_RUNTIME_FILE_H
#define KILN_RUNTIME_FILE_H

#include "kiln/kiln.h"

#define KILN_MAX_FILE_MIB 16
#define KILN_MAX_FILE_BYTES ((size_t)KILN_MAX_FILE_MIB << 20)

/* Its owner frees `data`, even after a failure. */
typedef struct kiln_bytes {
  unsigned char *data;
  size_t size;
} kiln_bytes;

/* If `optional`, a missing file has no bytes. A reader needs no lock. */
kiln_status kiln_file_read(const char *path, bool optional, kiln_bytes *bytes);

/* Gives a file's new bytes from its old ones. */
typedef kiln_status kiln_file_edit(void *context, const kiln_bytes *old, kiln_bytes *edited);

/* Edits a file, which it makes if need be, under a lock that a kill releases. At every moment the
 * path holds either all of the old bytes or all of `edited`. */
kiln_status kiln_file_update(const char *path, kiln_file_edit *edit, void *context,
                             kiln_bytes *edited);

#endif
