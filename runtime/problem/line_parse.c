#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "ops/ops.h"
#include "problem/line.h"
#include "problem/operand.h"
#include "text.h"

/* Every message starts with the word that it is about. */
#define CHECK_WORD(condition, format, ...)                                                         \
  KILN_CHECK(condition, "%.60s=%.200s: " format, word->key, word->value, ##__VA_ARGS__)

static const struct kiln_word *take(kiln_words *words, const char *key) {
  kiln_append_word(words->known, sizeof words->known, key);
  for (int i = 0; i < words->count; i++) {
    if (strcmp(words->word[i].key, key) == 0) {
      words->word[i].taken = true;
      return &words->word[i];
    }
  }
  return NULL;
}

const char *kiln_take_text(kiln_words *words, const char *key) {
  const struct kiln_word *word = take(words, key);
  return word ? word->value : NULL;
}

kiln_status kiln_take_number(kiln_words *words, const char *key, double *value) {
  const struct kiln_word *word = take(words, key);
  CHECK_WORD(!word || kiln_read_number(word->value, value), "expected a number that f64 can hold");
  return KILN_OK;
}

static kiln_status read_integer(const struct kiln_word *word, const char **at, const char *what,
                                int64_t *value) {
  CHECK_WORD(**at != '-', "%s cannot be negative", what);
  CHECK_WORD(**at != '\0', "expected %s at the end", what);
  CHECK_WORD(isdigit((unsigned char)**at), "expected %s at \"%.20s\"", what, *at);
  char *end = NULL;
  errno = 0;
  *value = strtoll(*at, &end, 10);
  CHECK_WORD(errno == 0, "%s overflows 64 bits", what);
  *at = end;
  return KILN_OK;
}

static kiln_status read_integers(const struct kiln_word *word, const char **at, char separator,
                                 const char *what, int64_t *values, int *count) {
  for (*count = 0;; ++*at) {
    CHECK_WORD(*count < KILN_MAX_RANK, "the rank passes the limit of %d axes", KILN_MAX_RANK);
    KILN_TRY(read_integer(word, at, what, &values[(*count)++]));
    if (tolower((unsigned char)**at) != separator)
      return KILN_OK;
  }
}

kiln_status kiln_take_axes(kiln_words *words, const char *key, int32_t *axes, int *count) {
  const struct kiln_word *word = take(words, key);
  if (!word)
    return KILN_OK;
  *count = 0;
  if (strcmp(word->value, "none") == 0)
    return KILN_OK;
  const char *at = word->value;
  int64_t values[KILN_MAX_RANK];
  KILN_TRY(read_integers(word, &at, ',', "an axis", values, count));
  CHECK_WORD(*at == '\0', "unexpected \"%.20s\"", at);
  for (int i = 0; i < *count; i++)
    axes[i] = values[i] < INT32_MAX ? (int32_t)values[i] : INT32_MAX;
  return KILN_OK;
}

kiln_status kiln_take_choice(kiln_words *words, const char *key, const char *const *choices,
                             int *chosen) {
  const struct kiln_word *word = take(words, key);
  char known[256] = "";
  for (int i = 0; word && choices[i]; i++) {
    if (strcmp(word->value, choices[i]) == 0) {
      *chosen = i;
      return KILN_OK;
    }
    kiln_append_word(known, sizeof known, choices[i]);
  }
  CHECK_WORD(!word, "expected one of: %s", known);
  return KILN_OK;
}

static kiln_status read_type(const struct kiln_word *word, const char **at, kiln_type *type) {
  char name[16] = "";
  const int length = (int)strcspn(*at, ":+");
  kiln_append(name, sizeof name, "%.*s", length, *at);
  *type = kiln_type_from_name(name);
  CHECK_WORD(*type != KILN_NO_TYPE || !isdigit((unsigned char)name[0]),
             "a tensor starts with its type, as in f32:%.40s", word->value);
  CHECK_WORD(*type != KILN_NO_TYPE,
             "unknown type \"%.*s\" (expected f64, f32, f16, bf16, i32 or i8)", length, *at);
  *at += length;
  return KILN_OK;
}

/* ":S0,S1,..." or "@A0,A1,...". */
static kiln_status read_strides(const struct kiln_word *word, const char **at, int rank,
                                kiln_tensor_storage *storage) {
  int count = 0;
  if (*(*at)++ == ':') {
    KILN_TRY(read_integers(word, at, ',', "a stride", storage->strides, &count));
    CHECK_WORD(count == rank, "%d strides for %d axes", count, rank);
    return KILN_OK;
  }
  int64_t order[KILN_MAX_RANK];
  KILN_TRY(read_integers(word, at, ',', "an axis", order, &count));
  CHECK_WORD(count == rank && kiln_is_permutation(order, count),
             "the order after @ must name each of the %d axes once, counting from 0", rank);
  kiln_packed_strides(rank, storage->shape, order, storage->strides);
  return KILN_OK;
}

kiln_status kiln_take_tensor(kiln_words *words, const char *key, bool inferable,
                             kiln_tensor_storage *storage, kiln_tensor_desc *desc) {
  const struct kiln_word *word = take(words, key);
  if (!word)
    return KILN_OK;
  const char *at = word->value;
  if (strncmp(at, "same:", strlen("same:")) == 0) {
    desc->same_as = at + strlen("same:");
    return KILN_OK;
  }
  CHECK_WORD(!strstr(at, ".npy"), "the library reads no files: give a type and a shape");
  KILN_TRY(read_type(word, &at, &desc->type));
  CHECK_WORD(*at == ':' || inferable, "an input needs a shape, as in %s:2x3",
             kiln_type_name(desc->type));
  if (*at == ':') {
    desc->shape = storage->shape;
    if (strncmp(++at, "scalar", strlen("scalar")) == 0)
      at += strlen("scalar");
    else
      KILN_TRY(read_integers(word, &at, 'x', "a size", storage->shape, &desc->rank));
  }
  if (*at == ':' || *at == '@') {
    KILN_TRY(read_strides(word, &at, desc->rank, storage));
    desc->strides = storage->strides;
  }
  if (*at == '+') {
    at++;
    KILN_TRY(read_integer(word, &at, "an offset", &desc->offset));
  }
  CHECK_WORD(*at == '\0', "unexpected \"%.20s\"", at);
  return KILN_OK;
}

kiln_status kiln_take_fused(kiln_words *words, const char *prefix, const kiln_function *function,
                            kiln_tensor_storage *storage, kiln_tensor_desc *inputs,
                            double *scalars) {
  char key[KILN_MAX_NAME];
  for (int i = 1; i < function->input_count; i++) {
    snprintf(key, sizeof key, "%s.%s", prefix, function->inputs[i]);
    KILN_TRY(kiln_take_tensor(words, key, true, &storage[i - 1], &inputs[i - 1]));
  }
  for (int i = 0; i < function->scalar_count; i++) {
    snprintf(key, sizeof key, "%s.%s", prefix, function->scalars[i]);
    KILN_TRY(kiln_take_number(words, key, &scalars[i]));
  }
  return KILN_OK;
}

kiln_status kiln_words_finish(const kiln_words *words) {
  for (const struct kiln_word *word = words->word; word < words->word + words->count; word++) {
    for (const struct kiln_word *earlier = words->word; earlier < word; earlier++)
      CHECK_WORD(strcmp(earlier->key, word->key) != 0, "the key is repeated");
    CHECK_WORD(word->taken, "unknown key \"%.60s\" (expected one of: %s)", word->key, words->known);
  }
  return KILN_OK;
}

static kiln_status add_word(kiln_words *words, char *text) {
  char *equals = strchr(text, '=');
  KILN_CHECK(equals && equals != text, "\"%.200s\" is not key=value", text);
  KILN_CHECK(words->count < KILN_MAX_WORDS, "the line passes the limit of %d keys", KILN_MAX_WORDS);
  *equals = '\0';
  const struct kiln_word *word = &words->word[words->count];
  words->word[words->count] = (struct kiln_word){.key = text, .value = equals + 1};
  CHECK_WORD(*word->value, "the value is missing");
  words->count++;
  return KILN_OK;
}

kiln_status kiln_problem_parse(const char *line, kiln_problem **problem) {
  KILN_NOT_NULL(problem);
  *problem = NULL;
  KILN_NOT_NULL(line);
  char text[KILN_MAX_LINE];
  const size_t length = strcspn(line, "#");
  KILN_CHECK(length < sizeof text, "the line passes the limit of %d bytes", KILN_MAX_LINE - 1);
  memcpy(text, line, length);
  text[length] = '\0';

  const char *spaces = " \t\r\n";
  char *rest = NULL;
  const char *name = strtok_r(text, spaces, &rest);
  KILN_CHECK(name, "the problem is empty: expected an op and then key=value words");
  const kiln_op *op = NULL;
  KILN_TRY(kiln_op_find(name, &op));
  kiln_words words = {0};
  for (char *word = strtok_r(NULL, spaces, &rest); word; word = strtok_r(NULL, spaces, &rest))
    KILN_TRY(add_word(&words, word));
  return op->parse(&words, problem);
}
