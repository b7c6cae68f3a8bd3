#include "commands/command.h"

/* So that one damaged file leaves the output as it was. */
static outcome check_inputs(const invocation *call) {
  for (int i = 0; i < call->argument_count; i++) {
    kiln_tuning *input = NULL;
    TRY_KILN(kiln_tuning_open(call->arguments[i], false, &input));
    kiln_tuning_close(input);
  }
  return SUCCEEDED;
}

static outcome merge(const invocation *call, kiln_tuning *into) {
  for (int i = 0; i < call->argument_count; i++)
    TRY_KILN(kiln_tuning_merge(into, call->arguments[i]));
  size_t count = 0;
  while (kiln_tuning_at(into, count))
    count++;
  if (call->option[OPTION_JSON])
    print_json(json_pack("{s:I}", "records", (json_int_t)count));
  else
    printf("%s: %zu record%s\n", call->option[OPTION_OUTPUT], count, count == 1 ? "" : "s");
  return SUCCEEDED;
}

static outcome run(const invocation *call) {
  if (call->argument_count == 0 || !call->option[OPTION_OUTPUT])
    return FAIL(BAD_INPUT, "expected tuning files, and -o TUNING.yaml to add them to");
  TRY(check_inputs(call));
  kiln_tuning *into = NULL;
  TRY_KILN(kiln_tuning_open(call->option[OPTION_OUTPUT], true, &into));
  const outcome result = merge(call, into);
  kiln_tuning_close(into);
  return result;
}

const command merge_command = {
    .name = "merge",
    .arguments = "FILE...",
    .summary = "Add the records of tuning files to another",
    .example = "node1.yaml node2.yaml -o tuning.yaml",
    .options = TAKES(OUTPUT),
    .run = run,
};
