/* Reads a tuning file's YAML. docs/selection.md has the format. */
#ifndef KILN_RUNTIME_READ_H
#define KILN_RUNTIME_READ_H

#include "tuning/file.h"
#include "tuning/records.h"

#define KILN_TUNING_FORMAT 1

/* Both sort `records`, which starts empty and which the caller frees even after a failure. */

/* `known` is as for kiln_records_append. */
kiln_status kiln_records_read(const char *path, const kiln_bytes *bytes, const kiln_records *known,
                              kiln_records *records);
/* Keeps only the records for a device, unless that is NULL. */
kiln_status kiln_records_load(const char *path, const kiln_device *device, kiln_records *records);

#endif
