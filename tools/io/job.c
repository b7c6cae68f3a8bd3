#include "io/job.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char spaces[] = " \t\r\n", extension[] = ".npy";

/* Past the last ".npy" in a word, or NULL. */
static const char *end_of_path(const char *word) {
  const char *end = NULL;
  for (const char *at = strstr(word, extension); at; at = strstr(at + 1, extension))
    end = at + strlen(extension);
  return end;
}

/* Reads the file of "key=[TYPE:]FILE.npy[suffixes]", and writes the word with a shape instead. */
static outcome add_file(job *to, const char *word, const char *folder, FILE *line) {
  if (to->file_count == MAX_TENSORS)
    return FAIL(BAD_INPUT, "the line passes the limit of %d files", MAX_TENSORS);
  const char *path = strchr(word, '=') + 1, *end = end_of_path(path);
  struct job_file *file = &to->files[to->file_count++];
  file->key = format_text("%.*s", (int)(path - 1 - word), word);

  const size_t prefix = strcspn(path, ":");
  char *name = format_text("%.*s", (int)prefix, path);
  kiln_type type = path + prefix < end ? kiln_type_from_name(name) : KILN_NO_TYPE;
  free(name);
  path += type == KILN_NO_TYPE ? 0 : prefix + 1;
  const bool relative = folder && *path != '/';
  char *full = format_text("%s%.*s", relative ? folder : "", (int)(end - path), path);
  const outcome result = npy_read(full, &file->array);
  free(full);
  TRY(result);

  type = type == KILN_NO_TYPE ? file->array.type : type;
  if (type == KILN_NO_TYPE)
    return FAIL(BAD_INPUT,
                "%s: Kiln has no type for the dtype '%s': name one to convert to, as in %s=%s:%s",
                word, file->array.descr, file->key, file->array.kind == 'f' ? "f32" : "i32", path);
  npy_warn_of_range(&file->array, type, word);
  fprintf(line, " %s=%s:%s", file->key, kiln_type_name(type),
          file->array.rank == 0 ? "scalar" : "");
  for (int i = 0; i < file->array.rank; i++)
    fprintf(line, "%s%" PRId64, i > 0 ? "x" : "", file->array.shape[i]);
  fputs(end, line);
  return SUCCEEDED;
}

static bool names_file(const char *word) {
  const char *equals = strchr(word, '=');
  return equals && end_of_path(equals);
}

/* A quote opens only where a word, a value or a path starts, so a name may have an apostrophe. */
static bool opens_quote(const char *word, const char *at) {
  return (*at == '"' || *at == '\'') && (at == word || at[-1] == '=' || at[-1] == ':');
}

/* An argument that is one key and a file is one word: the shell has taken its quotes away. */
static bool is_one_file(const char *argument) {
  const char *end = names_file(argument) ? end_of_path(argument) : NULL;
  const size_t first_word = strcspn(argument, spaces);
  if (!end || !memchr(argument, '=', first_word) || end[strcspn(end, " \t\r\n\"'")] != '\0')
    return false;
  for (const char *at = argument; at < end; at++)
    if (opens_quote(argument, at) && strchr(end, *at))
      return false;
  return !strchr(argument + first_word, '=');
}

/* Copies the word at `text` without its quotes, and moves past it. */
static outcome read_word(const char **text, char *word) {
  const char *start = *text, *at = start;
  while (*at && !strchr(spaces, *at)) {
    const char *closing = opens_quote(start, at) ? strchr(at + 1, *at) : NULL;
    if (opens_quote(start, at) && !closing)
      return FAIL(BAD_INPUT, "%.200s: the quote is not closed", start);
    word = closing ? mempcpy(word, at + 1, (size_t)(closing - at - 1)) : mempcpy(word, at, 1);
    at = closing ? closing + 1 : at + 1;
  }
  *word = '\0';
  *text = at;
  return SUCCEEDED;
}

/* `comment` says whether one has begun. */
static outcome add_word(job *to, const char **text, char *word, const char *folder, FILE *line,
                        bool *comment) {
  *comment = **text == '#';
  if (*comment)
    return SUCCEEDED;
  TRY(read_word(text, word));
  if (names_file(word))
    return add_file(to, word, folder, line);
  *comment = strchr(word, '#') != NULL;
  if (!*comment && end_of_path(word))
    return FAIL(BAD_INPUT,
                "%.200s has no key: a path with spaces needs quotes, as in x=\"my data.npy\"",
                word);
  fprintf(line, " %s", word);
  return SUCCEEDED;
}

static outcome add_words(job *to, const char *argument, const char *folder, FILE *line,
                         bool *comment) {
  if (is_one_file(argument))
    return add_file(to, argument, folder, line);
  char *word = allocate(strlen(argument) + 1, 1);
  outcome result = SUCCEEDED;
  for (const char *at = argument; result == SUCCEEDED && !*comment && *(at += strspn(at, spaces));)
    result = add_word(to, &at, word, folder, line, comment);
  free(word);
  return result;
}

static outcome attach_files(job *to) {
  const kiln_problem_info *info = kiln_problem_describe(to->problem);
  for (const struct job_file *file = to->files; file < to->files + to->file_count; file++) {
    /* A key may have a prefix, such as "fn.", that its input's name does not. */
    const char *bare = strchr(file->key, '.') ? strchr(file->key, '.') + 1 : file->key;
    int input = 0;
    while (input < info->input_count && strcmp(info->inputs[input]->name, file->key) != 0)
      input++;
    for (int i = 0; input == info->input_count && i < info->input_count; i++)
      input = strcmp(info->inputs[i]->name, bare) == 0 ? i : input;
    if (input == info->input_count)
      return FAIL(BAD_INPUT,
                  "%s is no input, so it takes no file: to save an output, use --out %s=FILE.npy",
                  file->key, file->key);
    to->data.files[input] = &file->array;
  }
  return SUCCEEDED;
}

outcome job_parse(char *const *arguments, int count, const char *folder, job *parsed) {
  *parsed = (job){0};
  char *text = NULL;
  size_t length = 0;
  FILE *line = open_memstream(&text, &length);
  if (!line)
    return FAIL(FAILED, "%s", strerror(errno));
  outcome result = SUCCEEDED;
  bool comment = false;
  for (int i = 0; i < count && result == SUCCEEDED && !comment; i++)
    result = add_words(parsed, arguments[i], folder, line, &comment);
  fclose(line);
  result = result == SUCCEEDED ? from_kiln(kiln_problem_parse(text, &parsed->problem)) : result;
  free(text);
  return result == SUCCEEDED ? attach_files(parsed) : result;
}

void job_free(job *gone) {
  kiln_problem_destroy(gone->problem);
  for (int i = 0; i < gone->file_count; i++) {
    free(gone->files[i].key);
    npy_free(&gone->files[i].array);
  }
}
