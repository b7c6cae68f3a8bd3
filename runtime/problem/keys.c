/* Reads the values of a problem's keys. docs/problems.md has the grammar. */
#include "problem/keys.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

/* Every message starts with the word that it is about. */
#define CHECK_WORD(condition, format, ...)                                                         \
  KILN_CHECK(condition, "%.60s=%.200s: " format, word->key, word->value, ##__VA_ARGS__)

static kiln_word *take(kiln_keys *keys, const char *key) {
  kiln_append_word(keys->known, sizeof keys->known, key);
  for (int i = 0; i < keys->count; i++) {
    if (strcmp(keys->word[i].key, key) == 0) {
      keys->word[i].taken = true;
      return &keys->word[i];
    }
  }
  return NULL;
}

kiln_status kiln_take_text(kiln_keys *keys, const char *key, const char **text) {
  const kiln_word *word = take(keys, key);
  CHECK_WORD(!word || !word->tensor, "expected a name");
  *text = word ? word->value : *text;
  return KILN_OK;
}

kiln_status kiln_take_number(kiln_keys *keys, const char *key, double *value) {
  const kiln_word *word = take(keys, key);
  CHECK_WORD(!word || kiln_read_number(word->value, value), "expected a number that f64 can hold");
  return KILN_OK;
}

static kiln_status read_integer(const kiln_word *word, const char **at, const char *what,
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

kiln_status kiln_take_integers(kiln_keys *keys, const char *key, int64_t *values, int count) {
  const kiln_word *word = take(keys, key);
  const char *at = word ? word->value : NULL;
  for (int i = 0; word && i < count; i++, at++) {
    const bool negative = at[0] == '-' && isdigit((unsigned char)at[1]);
    at += negative;
    KILN_TRY(read_integer(word, &at, "an integer", &values[i]));
    values[i] = negative ? -values[i] : values[i];
    CHECK_WORD(count > 1 || *at == '\0', "expected an integer");
    CHECK_WORD(*at == (i + 1 < count ? ',' : '\0'), "expected %d integers, with commas between",
               count);
  }
  return KILN_OK;
}

kiln_status kiln_take_integer(kiln_keys *keys, const char *key, int64_t *value) {
  return kiln_take_integers(keys, key, value, 1);
}

static kiln_status read_integers(const kiln_word *word, const char **at, char separator,
                                 const char *what, int64_t *values, int *count) {
  for (*count = 0;; ++*at) {
    CHECK_WORD(*count < KILN_MAX_RANK, "the rank passes the limit of %d axes", KILN_MAX_RANK);
    KILN_TRY(read_integer(word, at, what, &values[(*count)++]));
    if (**at != separator && !(separator == 'x' && **at == 'X'))
      return KILN_OK;
  }
}

kiln_status kiln_take_axes(kiln_keys *keys, const char *key, int32_t *axes, int *count) {
  const kiln_word *word = take(keys, key);
  if (!word)
    return KILN_OK;
  *count = 0;
  if (strcmp(word->value, "none") == 0)
    return KILN_OK;
  const char *at = word->value;
  int64_t values[KILN_MAX_RANK];
  KILN_TRY(read_integers(word, &at, ',', "an entry", values, count));
  CHECK_WORD(*at == '\0', "unexpected \"%.20s\"", at);
  for (int i = 0; i < *count; i++)
    axes[i] = values[i] < INT32_MAX ? (int32_t)values[i] : INT32_MAX;
  return KILN_OK;
}

kiln_status kiln_take_choice(kiln_keys *keys, const char *key, const char *const *choices,
                             int *chosen) {
  const kiln_word *word = take(keys, key);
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

kiln_status kiln_take_switch(kiln_keys *keys, const char *key, bool *on) {
  int off = !*on;
  KILN_TRY(kiln_take_choice(keys, key, (const char *const[]){"yes", "no", NULL}, &off));
  *on = !off;
  return KILN_OK;
}

static kiln_status refuse_type(const kiln_word *word, const char *name, int length) {
  char known[256] = "";
  for (kiln_type type = 1; kiln_type_is_valid(type); type++)
    kiln_append_word(known, sizeof known, kiln_type_name(type));
  CHECK_WORD(false, "unknown type \"%.*s\" (expected one of: %s)", length, name, known);
}

static kiln_status read_type(const kiln_word *word, const char **at, kiln_type *type) {
  char name[32] = "";
  const int length = (int)strcspn(*at, ":+");
  kiln_append(name, sizeof name, "%.*s", length, *at);
  *type = kiln_type_from_name(name);
  CHECK_WORD(*type != KILN_NO_TYPE || !isdigit((unsigned char)name[0]),
             "a tensor starts with its type, as in f32:%.40s", word->value);
  if (*type == KILN_NO_TYPE)
    return refuse_type(word, *at, length);
  *at += length;
  return KILN_OK;
}

/* ":S0,S1,..." or "@A0,A1,...". */
static kiln_status read_strides(kiln_word *word, const char **at, int rank) {
  int count = 0;
  if (*(*at)++ == ':') {
    KILN_TRY(read_integers(word, at, ',', "a stride", word->strides, &count));
    CHECK_WORD(count == rank, "%d strides for %d axes", count, rank);
    return KILN_OK;
  }
  int64_t order[KILN_MAX_RANK];
  KILN_TRY(read_integers(word, at, ',', "an axis", order, &count));
  CHECK_WORD(count == rank && kiln_is_permutation(order, count),
             "the order after @ must name each of the %d axes once, counting from 0", rank);
  kiln_packed_strides(rank, word->shape, order, word->strides);
  return KILN_OK;
}

kiln_status kiln_take_tensor(kiln_keys *keys, const char *key, bool inferable,
                             kiln_tensor_desc *desc) {
  kiln_word *word = take(keys, key);
  if (!word)
    return KILN_OK;
  if (word->tensor) {
    *desc = *word->tensor;
    return KILN_OK;
  }
  CHECK_WORD(word->value != word->number, "expected a tensor");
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
    desc->shape = word->shape;
    if (strncmp(++at, "scalar", strlen("scalar")) == 0)
      at += strlen("scalar");
    else
      KILN_TRY(read_integers(word, &at, 'x', "a size", word->shape, &desc->rank));
  }
  if (*at == ':' || *at == '@') {
    KILN_TRY(read_strides(word, &at, desc->rank));
    desc->strides = word->strides;
  }
  if (*at == '+') {
    at++;
    KILN_TRY(read_integer(word, &at, "an offset", &desc->offset));
  }
  CHECK_WORD(*at == '\0', "unexpected \"%.20s\"", at);
  return KILN_OK;
}

kiln_status kiln_take_fused(kiln_keys *keys, const char *prefix, const kiln_function *function,
                            kiln_tensor_desc *inputs, double *scalars) {
  char key[KILN_MAX_NAME];
  for (int i = 1; i < function->input_count; i++) {
    snprintf(key, sizeof key, "%s.%s", prefix, function->inputs[i]);
    KILN_TRY(kiln_take_tensor(keys, key, true, &inputs[i - 1]));
  }
  for (int i = 0; i < function->scalar_count; i++) {
    snprintf(key, sizeof key, "%s.%s", prefix, function->scalars[i]);
    KILN_TRY(kiln_take_number(keys, key, &scalars[i]));
  }
  return KILN_OK;
}

void kiln_keys_allow_prefix(kiln_keys *keys, const char *prefix) {
  for (kiln_word *word = keys->word; word < keys->word + keys->count; word++)
    if (strncmp(word->key, prefix, strlen(prefix)) == 0)
      word->key += strlen(prefix);
}

kiln_status kiln_keys_finish(const kiln_keys *keys) {
  for (const kiln_word *word = keys->word; word < keys->word + keys->count; word++) {
    for (const kiln_word *earlier = keys->word; earlier < word; earlier++)
      CHECK_WORD(strcmp(earlier->key, word->key) != 0, "the key is repeated");
    CHECK_WORD(word->taken, "unknown key \"%.60s\" (expected one of: %s)", word->key, keys->known);
  }
  return KILN_OK;
}
