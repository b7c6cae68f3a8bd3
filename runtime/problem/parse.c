/* The two ways to describe any op: a line, and a list of keys. */
#include <string.h>

#include "float_mode.h"
#include "problem/keys.h"
#include "registry.h"
#include "text.h"

static kiln_status add_word(kiln_keys *keys, const char *key, const char *value,
                            const kiln_tensor_desc *tensor) {
  KILN_CHECK(keys->count < KILN_MAX_KEYS, "the line passes the limit of %d keys", KILN_MAX_KEYS);
  KILN_CHECK(*value, "%.60s=: the value is missing", key);
  keys->word[keys->count++] = (kiln_word){.key = key, .value = value, .tensor = tensor};
  return KILN_OK;
}

/* The words are left unset, since most stay unused. */
static void start(kiln_keys *keys) {
  keys->count = 0;
  keys->known[0] = '\0';
}

kiln_status kiln_problem_parse(const char *line, kiln_problem **problem) {
  KILN_DEFAULT_FLOAT_MODE();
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
  const kiln_op_row *op = NULL;
  KILN_TRY(kiln_op_find(name, &op));
  kiln_keys keys;
  start(&keys);
  for (char *word = strtok_r(NULL, spaces, &rest); word; word = strtok_r(NULL, spaces, &rest)) {
    char *equals = strchr(word, '=');
    KILN_CHECK(equals && equals != word, "\"%.200s\" is not key=value", word);
    *equals = '\0';
    KILN_TRY(add_word(&keys, word, equals + 1, NULL));
  }
  return op->definition->parse(&keys, problem);
}

static kiln_status add_key(kiln_keys *keys, const kiln_key *key) {
  KILN_CHECK_RESERVED(key, "kiln_key");
  KILN_CHECK((key->tensor != NULL) + (key->text != NULL) + (key->number != 0) <= 1,
             "%.60s: give one of tensor, text and number", key->name);
  if (key->text)
    return add_word(keys, key->name, key->text, NULL);
  KILN_TRY(add_word(keys, key->name, "a tensor", key->tensor));
  kiln_word *word = &keys->word[keys->count - 1];
  if (!key->tensor) {
    kiln_append_number(word->number, sizeof word->number, key->number);
    word->value = word->number;
  }
  return KILN_OK;
}

kiln_status kiln_problem_create(const char *op, const kiln_key *keys, kiln_problem **problem) {
  KILN_DEFAULT_FLOAT_MODE();
  KILN_NOT_NULL(problem);
  *problem = NULL;
  KILN_NOT_NULL(op);
  KILN_NOT_NULL(keys);
  const kiln_op_row *row = NULL;
  KILN_TRY(kiln_op_find(op, &row));
  kiln_keys words;
  start(&words);
  for (const kiln_key *key = keys; key->name; key++)
    KILN_TRY(add_key(&words, key));
  return row->definition->parse(&words, problem);
}
