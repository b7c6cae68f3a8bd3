#include "io/workload.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "logs/kiln_log.h"
#include "logs/vendors.h"

enum { MOST_LISTED = 40, MOST_CONTINUED_BYTES = 1 << 14 };

/* Options of a log that are passed over, each named once. */
typedef struct option_list {
  string_set seen;
  int count;
  char *text;
} option_list;

/* Only at its end is it known whether a file is a log, in which other lines may be anything. */
typedef struct reader {
  workload *into;
  const char *path;
  int line;
  bool distinct, is_log, is_full;
  string_set said;
  FILE *notes; /* for a log */
  option_list harness, unknown;
  char *first_error; /* for a list */
  int strays, first_stray;
} reader;

static void drop_current(workload *of) {
  if (of->current)
    job_free(of->current);
  free(of->current);
  of->current = NULL;
}

static outcome parse_current(workload *of, char *const *arguments, int count) {
  drop_current(of);
  of->current = allocate(1, sizeof(job));
  of->current_index = -1;
  return job_parse(arguments, count, of->folder, of->current);
}

static void add_entry(workload *to, workload_entry entry) {
  if (to->count == to->capacity) {
    to->capacity = 2 * to->capacity + 16;
    to->entries = or_exit(reallocarray(to->entries, (size_t)to->capacity, sizeof entry));
  }
  to->current_index = to->count;
  to->entries[to->count++] = entry;
}

outcome workload_of_one(char *const *arguments, int count, workload *made) {
  *made = (workload){0};
  TRY(parse_current(made, arguments, count));
  add_entry(made, (workload_entry){.text = kiln_problem_describe(made->current->problem)->line});
  return SUCCEEDED;
}

outcome workload_job(workload *from, int index, const job **one) {
  if (index != from->current_index)
    TRY(parse_current(from, &(char *){(char *)from->entries[index].text}, 1));
  from->current_index = index;
  from->current->data.kind = from->kind;
  from->current->data.seed = from->seed;
  *one = from->current;
  return SUCCEEDED;
}

static outcome add_problem(reader *from, char *text) {
  workload *into = from->into;
  TRY(parse_current(into, &text, 1));
  const bool has_files = into->current->file_count > 0;
  set_member *kept = string_set_add(
      &into->texts, has_files ? text : kiln_problem_describe(into->current->problem)->line);
  if (from->distinct && !has_files && kept->number > 0) {
    into->entries[kept->number - 1].repeats++;
  } else if (into->count == MOST_PROBLEMS) {
    from->is_full = true;
  } else {
    add_entry(into,
              (workload_entry){.text = kept->text, .line = from->line, .has_files = has_files});
    kept->number = into->count;
  }
  return SUCCEEDED;
}

/* A log repeats itself, so each thing is said once of a command, at the first line that has it. */
static void note(reader *from, const char *command, const char *verdict, const char *text) {
  char *key = format_text("%s\n%s", command, text);
  if (string_set_add(&from->said, key)->number++ == 0)
    fprintf(from->notes, "kiln: %s:%d: %s%s\n", from->path, from->line, verdict, text);
  free(key);
}

static void leave_out(reader *from, const char *command, const char *why) {
  note(from, command, "left out: ", why);
  from->into->left_out++;
}

static void list_option(option_list *to, const char *dashes, const char *name) {
  if (to->count > MOST_LISTED || string_set_add(&to->seen, name)->number++ > 0)
    return;
  char *earlier = to->text;
  to->text = to->count++ < MOST_LISTED
                 ? format_text("%s %s%.60s", earlier ? earlier : "", dashes, name)
                 : format_text("%s and more", earlier);
  free(earlier);
}

static void list_unused_options(reader *from, const bench_command *line) {
  for (const struct given_flag *one = line->given; one < line->given + line->given_count; one++)
    if (one->which->role == FLAG_HARNESS)
      list_option(&from->harness, "--", one->which->name);
  for (int i = 0; i < line->unknown_count; i++)
    list_option(&from->unknown, "", line->unknown[i]);
}

static void add_translation(reader *from, const char *command, char *problems, char *caveats) {
  char *rest = NULL;
  for (char *one = strtok_r(problems, "\n", &rest); one; one = strtok_r(NULL, "\n", &rest)) {
    if (add_problem(from, one) != SUCCEEDED) {
      leave_out(from, command, last_failure());
      return;
    }
  }
  for (char *one = strtok_r(caveats, "\n", &rest); one; one = strtok_r(NULL, "\n", &rest))
    note(from, command, "", one);
}

/* Returns the text after the command. */
static char *add_command(reader *from, const vendor *whose, char *arguments,
                         bool from_miopens_log) {
  char *command = format_text("%s", arguments), *problems = NULL, *caveats = NULL;
  size_t lengths[2];
  bench_command line = {.program = whose->program,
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
    leave_out(from, command, line.refusal);
  } else {
    add_translation(from, command, problems, caveats);
    list_unused_options(from, &line);
  }
  free(line.refusal);
  free(command);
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
  const bool from_miopens_log = strstr(text, "[LogCmd") || strstr(text, "[Pooling_logging_cmd");
  while (arguments)
    arguments = find_command(add_command(from, whose, arguments, from_miopens_log), &whose);
}

char *past_byte_order_mark(char *line) {
  const char mark[] = "\xef\xbb\xbf";
  return line + (strncmp(line, mark, strlen(mark)) == 0 ? strlen(mark) : 0);
}

/* Text from a web page has no-break spaces. In a line that names a file, they may be meant. */
static void make_spaces_plain(char *line) {
  const char space[] = "\xc2\xa0";
  for (char *at = strstr(line, ".npy") ? NULL : strstr(line, space); at; at = strstr(at, space))
    memset(at, ' ', strlen(space));
}

static void add_line(reader *from, char *line) {
  line = past_byte_order_mark(line);
  make_spaces_plain(line);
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

/* Like getline, but it stops once the line has passed the limit. Returns its length, or 0. */
static size_t read_line(FILE *file, char *line) {
  size_t length = 0;
  for (int next = 0; next != '\n' && length <= MOST_LINE_MIB << 20 && (next = getc(file)) != EOF;)
    line[length++] = (char)next;
  line[length] = '\0';
  return length;
}

static outcome add_lines(reader *from, FILE *file) {
  char *line = allocate((MOST_LINE_MIB << 20) + 2, 1), *begun = NULL;
  size_t length = 0;
  for (int number = 1; !from->is_full && (length = read_line(file, line)) > 0; number++) {
    from->line = begun ? from->line : number;
    if (length > MOST_LINE_MIB << 20)
      break;
    if (strlen(line) != length) {
      set_failure("the line has a NUL byte: save the file as UTF-8 text");
      add_odd_line(from, "");
      continue;
    }
    char *whole = format_text("%s%s", begun ? begun : "", line);
    free(begun);
    begun = strlen(whole) < MOST_CONTINUED_BYTES && goes_on(whole) ? whole : NULL;
    if (!begun) {
      add_line(from, whole);
      free(whole);
    }
  }
  if (begun)
    add_line(from, begun);
  free(begun);
  free(line);
  if (length > MOST_LINE_MIB << 20)
    return FAIL(BAD_INPUT, "%s:%d: the line passes the limit of %d MiB", from->path, from->line,
                MOST_LINE_MIB);
  if (from->is_full)
    return FAIL(BAD_INPUT, "%s:%d: the workload passes the limit of %d problems: split the file",
                from->path, from->line, MOST_PROBLEMS);
  return ferror(file) ? FAIL(BAD_INPUT, "%s: %s", from->path, strerror(errno)) : SUCCEEDED;
}

static outcome conclude(const reader *from, const char *notes) {
  if (!from->is_log && from->first_error)
    return FAIL(BAD_INPUT, "%s", from->first_error);
  fputs(notes, stderr);
  if (from->harness.text)
    fprintf(stderr, "kiln: %s: passed over, as no part of a problem:%s\n", from->path,
            from->harness.text);
  if (from->unknown.text)
    fprintf(stderr, "kiln: %s: warning: read as if these unknown options were absent:%s\n",
            from->path, from->unknown.text);
  if (from->strays > 0)
    fprintf(stderr, "kiln: %s:%d: passed over other output, %d line%s in all\n", from->path,
            from->first_stray, from->strays, from->strays == 1 ? "" : "s");
  return from->into->count > 0 ? SUCCEEDED
                               : FAIL(BAD_INPUT, "%s: it holds no problem%s", from->path,
                                      *notes ? " that Kiln can run" : "");
}

static outcome read_file(FILE *file, const char *path, bool distinct, workload *read) {
  const char *slash = strrchr(path, '/');
  read->folder = format_text("%.*s", slash ? (int)(slash + 1 - path) : 0, path);
  char *notes = NULL;
  size_t length = 0;
  reader from = {.into = read,
                 .path = path,
                 .distinct = distinct,
                 .notes = or_exit(open_memstream(&notes, &length))};
  outcome result = add_lines(&from, file);
  fclose(from.notes);
  result = result == SUCCEEDED ? conclude(&from, notes) : result;
  string_set_free(&from.said);
  string_set_free(&from.harness.seen);
  string_set_free(&from.unknown.seen);
  free(from.harness.text);
  free(from.unknown.text);
  free(from.first_error);
  free(notes);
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
  drop_current(gone);
  string_set_free(&gone->texts);
  free(gone->entries);
  free(gone->folder);
}
