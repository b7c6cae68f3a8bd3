/* A workload or a vendor's log is refused with a cause, or gives problems that parse. */
#include "fuzz/fuzz.h"
#include "io/workload.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  workload read;
  const outcome result = workload_read(file_of(data, size), true, &read);
  HOLDS(result == SUCCEEDED ? read.count > 0 : result == BAD_INPUT && *last_failure());
  for (int i = 0; i < read.count; i++) {
    const job *one = NULL;
    HOLDS(workload_job(&read, i, &one) == SUCCEEDED);
    const char *line = kiln_problem_describe(one->problem)->line;
    kiln_problem *again = NULL;
    HOLDS(kiln_problem_parse(line, &again) == KILN_OK);
    kiln_problem_destroy(again);
  }
  workload_free(&read);
  return 0;
}
