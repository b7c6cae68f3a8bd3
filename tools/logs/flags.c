#include "logs/flags.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void refuse(bench_command *line, const char *format, ...) {
  char reason[256], *earlier = line->refusal;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  if (earlier && strstr(earlier, reason))
    return;
  line->refusal = format_text("%s%s%s", earlier ? earlier : "", earlier ? "; " : "", reason);
  free(earlier);
}

/* The last use of a flag counts. */
static const struct given_flag *find_given(const bench_command *line, const char *name) {
  for (int i = line->given_count - 1; i >= 0; i--)
    if (strcmp(line->given[i].which->name, name) == 0)
      return &line->given[i];
  return NULL;
}

static const flag *find_known(const bench_command *line, const char *name, char letter) {
  for (int list = 0; list < 2; list++)
    for (const flag *one = line->known[list]; one && one->name; one++)
      if (name ? strcmp(one->name, name) == 0 : one->letter == letter)
        return one;
  return NULL;
}

static char *as_written(const bench_command *line, const char *name) {
  const struct given_flag *given = find_given(line, name);
  return given ? format_text("%s%s%.60s", given->spelling, *given->value ? " " : "", given->value)
               : format_text("--%s %s", name, flag_text(line, name));
}

void refuse_flag(bench_command *line, const char *name, const char *why) {
  char *written = as_written(line, name);
  refuse(line, "%s: %s", written, why);
  free(written);
}

void caveat_flag(bench_command *line, const char *name, const char *how) {
  char *written = as_written(line, name);
  fprintf(line->caveats, "%s: %s\n", written, how);
  free(written);
}

bool is_flag(const char *word) {
  return word[0] == '-' && !strchr(". \t", word[1]) && !isdigit((unsigned char)word[1]);
}

static bool read_real(const char *text, double *value) {
  char *end = NULL;
  *value = strtod(text, &end);
  return end != text && !*end;
}

static bool same_value(const char *value, const char *usual) {
  double a = 0, b = 0;
  value = strcasecmp(value, "false") == 0 ? "0" : value;
  return read_real(value, &a) && read_real(usual, &b) ? a == b : strcasecmp(value, usual) == 0;
}

void flags_read(bench_command *line, int first, const flag *own, const flag *shared) {
  line->known[0] = own;
  line->known[1] = shared;
  for (int i = first; i < line->word_count; i++) {
    char *word = line->words[i], *equals = strchr(word, '=');
    if (!is_flag(word)) {
      refuse(line, "\"%.60s\" belongs to no option", word);
      continue;
    }
    const char *value = "";
    if (equals) {
      *equals = '\0';
      value = equals + 1;
    } else if (i + 1 < line->word_count && !is_flag(line->words[i + 1])) {
      value = line->words[++i];
    }
    const flag *which = word[1] == '-'      ? find_known(line, word + 2, 0)
                        : strlen(word) == 2 ? find_known(line, NULL, word[1])
                                            : NULL;
    if (!which && word[1] != '-' && strlen(word) > 2 && find_known(line, NULL, word[1]) &&
        isdigit((unsigned char)word[2]))
      refuse(line, "%.60s: a space must come before the value", word);
    if (!which) {
      line->unknown[line->unknown_count++] = word;
      while (i + 1 < line->word_count && !is_flag(line->words[i + 1]))
        i++;
      continue;
    }
    line->given[line->given_count++] = (struct given_flag){which, word, value};
    if (which->role == FLAG_FIXED && !same_value(value, which->usual))
      refuse_flag(line, which->name, "Kiln cannot honour it");
  }
}

bool flag_given(const bench_command *line, const char *name) {
  return find_given(line, name) != NULL;
}

const char *flag_text(const bench_command *line, const char *name) {
  const struct given_flag *given = find_given(line, name);
  const flag *known = find_known(line, name, 0);
  return given ? given->value : known && known->usual ? known->usual : "";
}

int64_t flag_whole(bench_command *line, const char *name, int64_t least, int64_t most) {
  const char *text = flag_text(line, name);
  char *end = NULL, why[96];
  const int64_t value = strtoll(text, &end, 10);
  if (end != text && !*end && least <= value && value <= most)
    return value;
  snprintf(why, sizeof why, "expected a whole number from %" PRId64 " to %" PRId64, least, most);
  refuse_flag(line, name, why);
  return least;
}

double flag_real(bench_command *line, const char *name) {
  double value = 0;
  if (!read_real(flag_text(line, name), &value) || !isfinite(value))
    refuse_flag(line, name, "expected a number");
  return value;
}

bool flag_on(const bench_command *line, const char *name) {
  return flag_given(line, name) && !same_value(flag_text(line, name), "0");
}

int flag_choice(bench_command *line, const char *name, const char *choices) {
  const char *text = flag_text(line, name);
  int place = 0;
  for (const char *choice = choices; *choice; place++) {
    const size_t length = strcspn(choice, "|");
    if (strlen(text) == length && strncasecmp(text, choice, length) == 0)
      return place;
    choice += length + (choice[length] == '|');
  }
  char *why = format_text("Kiln can honour only %s", choices);
  refuse_flag(line, name, why);
  free(why);
  return 0;
}
