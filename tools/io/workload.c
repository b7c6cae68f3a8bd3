#include "io/workload.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static job *add_job(workload *to) {
  job **jobs = (job **)allocate((size_t)to->count + 1, sizeof *jobs);
  for (int i = 0; i < to->count; i++)
    jobs[i] = to->jobs[i];
  free((void *)to->jobs);
  to->jobs = jobs;
  return jobs[to->count++] = allocate(1, sizeof(job));
}

outcome workload_of_one(char *const *arguments, int count, workload *made) {
  *made = (workload){0};
  return job_parse(arguments, count, NULL, add_job(made));
}

static outcome add_line(workload *to, char *line, size_t length, const char *folder) {
  const char byte_order_mark[] = "\xef\xbb\xbf";
  if (strlen(line) != length)
    return FAIL(BAD_INPUT, "the line has a NUL byte: save the file as UTF-8 text");
  line +=
      strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0 ? strlen(byte_order_mark) : 0;
  /* A lone carriage return ends a line, and so a comment, too. */
  char *rest = NULL;
  for (char *part = strtok_r(line, "\r\n", &rest); part; part = strtok_r(NULL, "\r\n", &rest)) {
    part += strspn(part, " \t");
    if (*part != '\0' && *part != '#')
      TRY(job_parse(&part, 1, folder, add_job(to)));
  }
  return SUCCEEDED;
}

static outcome read_lines(FILE *file, const char *path, workload *read) {
  const char *slash = strrchr(path, '/');
  char *folder = format_text("%.*s", slash ? (int)(slash + 1 - path) : 0, path), *line = NULL;
  size_t capacity = 0;
  outcome result = SUCCEEDED;
  for (int number = 1; result == SUCCEEDED; number++) {
    const ssize_t length = getline(&line, &capacity, file);
    if (length < 0)
      break;
    result = add_line(read, line, (size_t)length, folder);
    if (result != SUCCEEDED)
      set_failure("%s:%d: %s", path, number, last_failure());
  }
  if (result == SUCCEEDED && (ferror(file) || read->count == 0))
    result =
        FAIL(BAD_INPUT, "%s: %s", path, ferror(file) ? strerror(errno) : "it holds no problem");
  free(line);
  free(folder);
  return result;
}

outcome workload_read(const char *path, workload *read) {
  *read = (workload){0};
  if (strcmp(path, "-") == 0)
    return read_lines(stdin, path, read);
  FILE *file = fopen(path, "r");
  if (!file)
    return FAIL(BAD_INPUT, "%s: %s", path, strerror(errno));
  const outcome result = read_lines(file, path, read);
  fclose(file);
  return result;
}

void workload_free(workload *gone) {
  for (int i = 0; i < gone->count; i++) {
    job_free(gone->jobs[i]);
    free(gone->jobs[i]);
  }
  free((void *)gone->jobs);
}
