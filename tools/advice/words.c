#include "advice/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char same[] = "same:";

problem_words words_of(const kiln_problem *problem) {
  problem_words words = {.text = format_text("%s", kiln_problem_describe(problem)->line)};
  char *rest = NULL;
  strtok_r(words.text, " ", &rest);
  for (char *key = strtok_r(NULL, " ", &rest); key && words.count < MOST_KEYS;
       key = strtok_r(NULL, " ", &rest)) {
    char *value = strchr(key, '='), name[32];
    *value++ = '\0';
    const int length = (int)strcspn(value, ":");
    snprintf(name, sizeof name, "%.*s", length, value);
    const kiln_type type = value[length] ? kiln_type_from_name(name) : KILN_NO_TYPE;
    words.word[words.count++] = (problem_word){
        .key = key, .value = type == KILN_NO_TYPE ? value : value + length, .type = type};
  }
  return words;
}

static bool is_under(const char *key, const char *prefix) {
  const size_t length = strlen(prefix);
  return strncmp(key, prefix, length) == 0 && (key[length] == '\0' || key[length] == '.');
}

/* A tensor that is the same as one of the function's takes over its description. */
static void hand_over(problem_words *words, problem_word dropped) {
  for (problem_word *word = words->word; word < words->word + words->count; word++)
    if (strncmp(word->value, same, strlen(same)) == 0 &&
        strcmp(word->value + strlen(same), dropped.key) == 0)
      *word = (problem_word){.key = word->key, .value = dropped.value, .type = dropped.type};
}

void words_drop_function(problem_words *words, const char *function) {
  int at = 0;
  while (at < words->count && strcmp(words->word[at].value, function) != 0)
    at++;
  if (at == words->count)
    return;
  const char *prefix = words->word[at].key;
  for (int i = 0; i < words->count; i++)
    if (is_under(words->word[i].key, prefix))
      hand_over(words, words->word[i]);
  int kept = 0;
  for (int i = 0; i < words->count; i++)
    if (!is_under(words->word[i].key, prefix))
      words->word[kept++] = words->word[i];
  words->count = kept;
}

kiln_problem *words_parse(const problem_words *words) {
  char *text = NULL;
  size_t length = 0;
  FILE *line = or_exit(open_memstream(&text, &length));
  fputs(words->text, line);
  for (const problem_word *word = words->word; word < words->word + words->count; word++) {
    const size_t shown = word->packed ? 1 + strcspn(word->value + 1, ":@+") : strlen(word->value);
    fprintf(line, " %s=%s%.*s", word->key,
            word->type == KILN_NO_TYPE ? "" : kiln_type_name(word->type), (int)shown, word->value);
    fputs(word->misaligned && !strchr(word->value, '+') ? "+1" : "", line);
  }
  fclose(line);
  kiln_problem *problem = NULL;
  const kiln_status status = kiln_problem_parse(text, &problem);
  free(text);
  return status == KILN_OK ? problem : NULL;
}
