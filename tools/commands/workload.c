#include "commands/command.h"

static outcome show(const invocation *call, workload *work, int index) {
  const workload_entry *entry = &work->entries[index];
  const job *one = NULL;
  if (entry->has_files)
    TRY(workload_job(work, index, &one));
  const char *problem = one ? kiln_problem_describe(one->problem)->line : entry->text;
  if (call->option[OPTION_JSON])
    print_json(json_pack("{s:s, s:i, s:i}", "problem", problem, "line", entry->line, "count",
                         entry->repeats + 1));
  else if (entry->repeats > 0)
    printf("%s  # %d times\n", problem, entry->repeats + 1);
  else
    puts(problem);
  return SUCCEEDED;
}

static outcome run(const invocation *call) {
  const char *file = call->option[OPTION_FILE];
  if (call->argument_count != (file ? 0 : 1))
    return FAIL(BAD_INPUT, "expected one file, or - for standard input");
  workload work;
  outcome result = workload_read(file ? file : call->arguments[0], true, &work);
  for (int i = 0; i < work.count && result == SUCCEEDED; i++)
    result = show(call, &work, i);
  result = result == SUCCEEDED ? workload_verdict(&work) : result;
  workload_free(&work);
  return result;
}

const command workload_command = {
    .name = "workload",
    .arguments = "FILE",
    .summary = "Print the problems of a log of Kiln, MIOpen, rocBLAS or hipBLASLt",
    .example = "miopen.log > problems.txt",
    .options = TAKES(FILE),
    .run = run,
};
