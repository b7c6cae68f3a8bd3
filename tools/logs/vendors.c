#include "logs/vendors.h"

#include <ctype.h>
#include <string.h>

#include "logs/miopen.h"

static const vendor vendors[] = {{"MIOpenDriver", translate_miopen},
                                 {"rocblas-bench", translate_rocblas},
                                 {"hipblaslt-bench", translate_hipblaslt}};
static const vendor *const miopen = &vendors[0];
static const char gaps[] = " \t\"'`";

/* These programs also print their own names in messages, which no option follows. */
static bool starts_arguments(const char *text, const vendor *whose) {
  if (whose == miopen) {
    while (isalnum((unsigned char)*text) || *text == '_')
      text++;
    text += strspn(text, gaps);
  }
  return *text == '-' || *text == '\\';
}

static char *arguments_of(char *text, const vendor *whose) {
  for (char *at = strstr(text, whose->program); at; at = strstr(at + 1, whose->program)) {
    char *end = at + strlen(whose->program);
    end += strncmp(end, ".exe", strlen(".exe")) == 0 ? strlen(".exe") : 0;
    const size_t gap = strspn(end, gaps);
    if (gap > 0 && starts_arguments(end + gap, whose))
      return end + gap;
  }
  return NULL;
}

/* MIOpenDriver's lines are often passed around without its name, as in "convfp16 -n 8". */
static bool is_bare_miopen(const char *text) {
  const size_t length = strcspn(text, gaps);
  if (!is_miopen_op(text, length) || !starts_arguments(text, miopen))
    return false;
  /* Some ops are everyday words, as in "sum -1.5" or "pool - 4 threads". */
  const char *next = text + length + strspn(text + length, gaps);
  return *next == '\\' || is_flag(next);
}

char *find_command(char *text, const vendor **whose) {
  *whose = miopen;
  if (is_bare_miopen(text))
    return text;
  char *first = NULL;
  for (const vendor *one = vendors; one < vendors + sizeof vendors / sizeof *vendors; one++) {
    char *found = arguments_of(text, one);
    if (found && (!first || found < first)) {
      first = found;
      *whose = one;
    }
  }
  return first;
}

/* MIOpenDriver has an option -#, so only a word's first # starts a comment. */
static size_t command_length(const char *text) {
  size_t length = strcspn(text, ";|&<>\033");
  for (size_t i = 1; i < length; i++)
    if (text[i] == '#' && isblank((unsigned char)text[i - 1]))
      return i;
  /* The 2 of "2>&1". */
  const bool descriptor = text[length] == '>' && length > 1 &&
                          isblank((unsigned char)text[length - 2]) &&
                          strchr("12", text[length - 1]);
  return length - descriptor;
}

char *split_command(char *arguments, bench_command *line) {
  char *end = arguments + command_length(arguments), *place = NULL;
  char *rest = *end && *end != '#' ? end + 1 : end + strlen(end);
  *end = '\0';
  for (char *word = strtok_r(arguments, gaps, &place); word; word = strtok_r(NULL, gaps, &place)) {
    if (line->word_count == MOST_WORDS) {
      refuse(line, "it passes the limit of %d words", MOST_WORDS);
      break;
    }
    line->words[line->word_count++] = word;
  }
  return rest;
}
