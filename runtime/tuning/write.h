/* Writes a tuning file's YAML. */
#ifndef KILN_RUNTIME_WRITE_H
#define KILN_RUNTIME_WRITE_H

#include "tuning/file.h"
#include "tuning/records.h"

/* Takes sorted records, and gives each its new line. `path` is for messages. */
kiln_status kiln_records_write(const char *path, const kiln_records *records, kiln_bytes *bytes);

#endif
