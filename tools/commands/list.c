#include <string.h>

#include "commands/command.h"

/* `rows` is NULL for JSON. */
static void show(table *rows, const kiln_instance_info *info) {
  if (rows)
    table_add(rows, "%s\t%s\t%s", info->target, info->name, info->parameters);
  else
    print_json(json_pack(
        "{s:s, s:s, s:s, s:s, s:s, s:s, s:b, s:i, s:i, s:i, s:i, s:o?}", "name", info->name, "op",
        info->op, "target", info->target, "algorithm", info->algorithm, "function", info->function,
        "parameters", info->parameters, "general", info->general, "threads", info->threads,
        "registers", info->registers, "shared_bytes", info->shared_bytes, "resident",
        info->resident, "pack", info->pack ? json_text(info->pack) : NULL));
}

/* Counts the instances of an op and a target, either of which may be NULL. */
static size_t each_instance(const char *op, const char *only, bool shown, table *rows) {
  size_t count = 0;
  for (size_t t = 0; kiln_target_at(t); t++) {
    const char *target = kiln_target_at(t);
    for (size_t i = 0; (!only || strcmp(only, target) == 0) && kiln_instance_at(target, i); i++) {
      const kiln_instance_info *info = kiln_instance_describe(kiln_instance_at(target, i));
      if (op && strcmp(op, info->op) != 0)
        continue;
      count++;
      if (shown)
        show(rows, info);
    }
  }
  return count;
}

static outcome run(const invocation *call) {
  if (call->argument_count > 1)
    return FAIL(BAD_INPUT, "unexpected argument \"%s\"", call->arguments[1]);
  const char *op = call->argument_count > 0 ? call->arguments[0] : NULL, *target = NULL;
  if (op && each_instance(op, NULL, false, NULL) == 0)
    return FAIL(BAD_INPUT, "unknown op \"%s\": no instance has it", op);
  if (call->option[OPTION_TARGET] || call->option[OPTION_DEVICE]) {
    kiln_device *device = NULL;
    TRY(open_device(call, &device));
    target = kiln_device_describe(device)->target;
    kiln_device_close(device);
  }
  if (call->option[OPTION_JSON]) {
    each_instance(op, target, true, NULL);
    return SUCCEEDED;
  }
  table rows;
  table_start(&rows, "lll", "TARGET\tINSTANCE\tPARAMETERS");
  const size_t count = each_instance(op, target, true, &rows);
  table_finish(&rows);
  printf("\n%zu instances\n", count);
  return SUCCEEDED;
}

const command list_command = {
    .name = "list",
    .arguments = "[OP]",
    .summary = "List the registry's instances",
    .example = "--target cpu",
    .options = TAKES(TARGET) | TAKES(DEVICE),
    .run = run,
};
