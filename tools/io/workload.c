#include "io/workload.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "io/string_set.h"
#include "logs/kiln_log.h"
#include "logs/vendors.h"

/* Only at its end is it known whether a file is a log, in which other lines may be anything. */
typedef struct reader {
  workload *into;
  const char *path;
  char *folder;
  int line;
  bool distinct, is_log;
  string_set problems; /* each with its place in the workload, counted from 1 */
  string_set said;
  FILE *notes, *harness; /* for a log: messages, and the options that were passed over */
  char *first_error;     /* for a list */
  int strays, first_stray;
} reader;

static void add_job(workload *to, job *one) {
  if (to->count == to->capacity) {
    to->capacity = 2 * to->capacity + 16;
    to->jobs = (job **)or_exit(reallocarray((void *)to->jobs, (size_t)to->capacity, sizeof(job *)));
  }
  to->jobs[to->count++] = one;
}

static void discard(job *gone) {
  job_free(gone);
  free(gone);
}

outcome workload_of_one(char *const *arguments, int count, workload *made) {
  *made = (workload){0};
  add_job(made, allocate(1, sizeof(job)));
  return job_parse(arguments, count, NULL, made->jobs[0]);
}

static outcome add_problem(reader *from, char *text) {
  job *one = allocate(1, sizeof *one);
  const outcome result = job_parse(&text, 1, from->folder, one);
  if (result != SUCCEEDED) {
    discard(one);
    return result;
  }
  one->line = from->line;
  int *place = from->distinct && one->file_count == 0
                   ? string_number(&from->problems, kiln_problem_describe(one->problem)->line)
                   : &(int){0};
  if (*place > 0) {
    from->into->jobs[*place - 1]->repeats++;
    discard(one);
  } else {
    add_job(from->into, one);
    *place = from->into->count;
  }
  return SUCCEEDED;
}

/* A log repeats itself, so each thing is said once of a subject, at the first line that has it. */
static void note(reader *from, const char *subject, const char *verdict, const char *text) {
  char *key = format_text("%s\n%s", subject, text);
  if ((*string_number(&from->said, key))++ == 0)
    fprintf(from->notes, "kiln: %s:%d: %s%s\n", from->path, from->line, verdict, text);
  free(key);
}

static void leave_out(reader *from, const char *subject, const char *why) {
  note(from, subject, "left out: ", why);
  from->into->left_out++;
}

static void note_harness(reader *from, const foreign *line) {
  for (const struct given_flag *one = line->given; one < line->given + line->given_count; one++)
    if (one->which->role == FLAG_HARNESS && (*string_number(&from->said, one->which->name))++ == 0)
      fprintf(from->harness, " --%s", one->which->name);
}

static void add_translation(reader *from, const char *subject, char *problems, char *caveats) {
  char *rest = NULL;
  for (char *one = strtok_r(problems, "\n", &rest); one; one = strtok_r(NULL, "\n", &rest)) {
    if (add_problem(from, one) != SUCCEEDED) {
      leave_out(from, subject, last_failure());
      return;
    }
  }
  for (char *one = strtok_r(caveats, "\n", &rest); one; one = strtok_r(NULL, "\n", &rest))
    note(from, subject, "", one);
}

/* Returns the text after the command. */
static char *add_command(reader *from, const vendor *whose, char *arguments,
                         bool from_miopens_log) {
  char *subject = format_text("%s", arguments), *problems = NULL, *caveats = NULL;
  size_t lengths[2];
  foreign line = {.program = whose->program,
                  .from_miopens_log = from_miopens_log,
                  .problems = or_exit(open_memstream(&problems, &lengths[0])),
                  .caveats = or_exit(open_memstream(&caveats, &lengths[1]))};
  char *rest = split_command(arguments, &line);
  whose->translate(&line);
  fclose(line.problems);
  fclose(line.caveats);
  if (line.other_op) {
    note(from, line.program, "passed over, as an op that Kiln does not read: ", line.other_op);
  } else if (line.refusal) {
    leave_out(from, subject, line.refusal);
  } else {
    add_translation(from, subject, problems, caveats);
    note_harness(from, &line);
  }
  free(line.refusal);
  free(subject);
  free(problems);
  free(caveats);
  return rest;
}

/* In a list, the latest failure is an error. In a log, it is one only if a problem was meant. */
static void add_odd_line(reader *from, const char *text) {
  if (!from->first_error)
    from->first_error = format_text("%s:%d: %s", from->path, from->line, last_failure());
  if (starts_problem(text))
    leave_out(from, text, last_failure());
  else if (from->strays++ == 0)
    from->first_stray = from->line;
}

static void add_text(reader *from, char *text) {
  text += strspn(text, " \t");
  if (*text == '\0' || *text == '#')
    return;
  char *logged = find_logged(text);
  const vendor *whose = NULL;
  char *arguments = logged || starts_problem(text) ? NULL : find_command(text, &whose);
  from->is_log |= logged || arguments;
  text = logged ? logged : text;
  if (!arguments && add_problem(from, text) != SUCCEEDED)
    add_odd_line(from, text);
  const bool from_miopens_log = strstr(text, "[LogCmd") != NULL;
  while (arguments)
    arguments = find_command(add_command(from, whose, arguments, from_miopens_log), &whose);
}

char *past_byte_order_mark(char *line) {
  const char mark[] = "\xef\xbb\xbf";
  return line + (strncmp(line, mark, strlen(mark)) == 0 ? strlen(mark) : 0);
}

static void add_line(reader *from, char *line) {
  line = past_byte_order_mark(line);
  /* A lone carriage return ends a line, and so a comment, too. */
  char *rest = NULL;
  for (char *part = strtok_r(line, "\r\n", &rest); part; part = strtok_r(NULL, "\r\n", &rest))
    add_text(from, part);
}

/* As in a shell script, a vendor's command goes on after a backslash, which this then cuts off. */
static bool goes_on(char *line) {
  char *backslash = strrchr(line, '\\');
  const vendor *whose = NULL;
  if (!backslash || backslash[1 + strspn(backslash + 1, " \t\r\n")] != '\0' ||
      line[strspn(line, " \t")] == '#' || !find_command(line + strspn(line, " \t"), &whose))
    return false;
  *backslash = '\0';
  return true;
}

static void add_lines(reader *from, FILE *file) {
  char *line = NULL, *begun = NULL;
  size_t capacity = 0;
  ssize_t length = 0;
  for (int number = 1; (length = getline(&line, &capacity, file)) >= 0; number++) {
    from->line = begun ? from->line : number;
    if (strlen(line) != (size_t)length) {
      set_failure("the line has a NUL byte: save the file as UTF-8 text");
      add_odd_line(from, "");
      continue;
    }
    char *whole = format_text("%s%s", begun ? begun : "", line);
    free(begun);
    begun = goes_on(whole) ? whole : NULL;
    if (!begun) {
      add_line(from, whole);
      free(whole);
    }
  }
  if (begun)
    add_line(from, begun);
  free(begun);
  free(line);
}

static outcome conclude(const reader *from, const char *notes, const char *harness) {
  if (!from->is_log && from->first_error)
    return FAIL(BAD_INPUT, "%s", from->first_error);
  fputs(notes, stderr);
  if (*harness)
    fprintf(stderr, "kiln: %s: passed over, as no part of a problem:%s\n", from->path, harness);
  if (from->strays > 0)
    fprintf(stderr, "kiln: %s:%d: passed over other output, %d line%s in all\n", from->path,
            from->first_stray, from->strays, from->strays == 1 ? "" : "s");
  return from->into->count > 0 ? SUCCEEDED
                               : FAIL(BAD_INPUT, "%s: it holds no problem%s", from->path,
                                      *notes ? " that Kiln can run" : "");
}

static outcome read_file(FILE *file, const char *path, bool distinct, workload *read) {
  const char *slash = strrchr(path, '/');
  char *notes = NULL, *harness = NULL;
  size_t lengths[2];
  reader from = {.into = read,
                 .path = path,
                 .folder = format_text("%.*s", slash ? (int)(slash + 1 - path) : 0, path),
                 .distinct = distinct,
                 .notes = or_exit(open_memstream(&notes, &lengths[0])),
                 .harness = or_exit(open_memstream(&harness, &lengths[1]))};
  add_lines(&from, file);
  outcome result = ferror(file) ? FAIL(BAD_INPUT, "%s: %s", path, strerror(errno)) : SUCCEEDED;
  fclose(from.notes);
  fclose(from.harness);
  result = result == SUCCEEDED ? conclude(&from, notes, harness) : result;
  string_set_free(&from.problems);
  string_set_free(&from.said);
  free(from.folder);
  free(from.first_error);
  free(notes);
  free(harness);
  return result;
}

outcome workload_read(const char *path, bool distinct, workload *read) {
  *read = (workload){0};
  if (strcmp(path, "-") == 0)
    return read_file(stdin, path, distinct, read);
  FILE *file = fopen(path, "r");
  if (!file)
    return FAIL(BAD_INPUT, "%s: %s", path, strerror(errno));
  const outcome result = read_file(file, path, distinct, read);
  fclose(file);
  return result;
}

outcome workload_verdict(const workload *done) {
  return done->left_out == 0 ? SUCCEEDED
                             : FAIL(BAD_INPUT, "done, but for %d line%s left out", done->left_out,
                                    done->left_out == 1 ? " that was" : "s that were");
}

void workload_free(workload *gone) {
  for (int i = 0; i < gone->count; i++)
    discard(gone->jobs[i]);
  free((void *)gone->jobs);
}
