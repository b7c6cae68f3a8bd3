#include <stdlib.h>

#include "commands/command.h"

static void show_missing(table *rows, const char *name) {
  if (rows)
    table_add(rows, "%s\t-\t-\t-\t%s", name, kiln_last_error());
  else
    print_json(json_pack("{s:s, s:n, s:b, s:s?}", "device", name, "target", "available", false,
                         "reason", kiln_last_error()));
}

/* `rows` is NULL for JSON. */
static void show_device(table *rows, const char *name) {
  kiln_device *device = NULL;
  if (kiln_device_open(name, &device) != KILN_OK) {
    show_missing(rows, name);
    return;
  }
  const kiln_device_info *info = kiln_device_describe(device);
  if (rows)
    table_add(rows, "%s\t%s\t%d\t%.0f MiB\t%s%s%s", info->name, info->target, info->units,
              (double)info->cache_bytes / (1 << 20), info->model, info->level ? ", " : "",
              info->level ? info->level : "");
  else
    print_json(json_pack("{s:s, s:s, s:b, s:s, s:s*, s:i, s:I}", "device", info->name, "target",
                         info->target, "available", true, "model", info->model, "level",
                         info->level, "units", info->units, "cache_bytes",
                         (json_int_t)info->cache_bytes));
  kiln_device_close(device);
}

static outcome run(const invocation *call) {
  if (call->argument_count > 0)
    return FAIL(BAD_INPUT, "unexpected argument \"%s\"", call->arguments[0]);
  table devices, *rows = call->option[OPTION_JSON] ? NULL : &devices;
  if (rows)
    table_start(rows, "llrrl", "DEVICE\tTARGET\tUNITS\tCACHE\tMODEL, OR WHY NOT");
  show_device(rows, "cpu");
  const char *const vendors[] = {"hip", "cuda"};
  for (size_t v = 0; v < sizeof vendors / sizeof vendors[0]; v++) {
    int count = 0;
    if (kiln_device_count(vendors[v], &count) != KILN_OK)
      show_missing(rows, vendors[v]);
    for (int ordinal = 0; ordinal < count; ordinal++) {
      char *name = format_text("%s:%d", vendors[v], ordinal);
      show_device(rows, name);
      free(name);
    }
  }
  if (rows)
    table_finish(rows);
  return SUCCEEDED;
}

const command devices_command = {
    .name = "devices",
    .arguments = "",
    .summary = "Show the devices that were found, and why a vendor's were not",
    .example = "",
    .run = run,
};
