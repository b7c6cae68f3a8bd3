/* Types by name, and the library's version. */
#include <string.h>

#include "kiln/kiln.h"

/* clang-format off */
#define INFO(constant, value, name, kind, bits, exponent, mantissa, bias, specials, numpy, dlpack, \
             aliases)                                                                              \
  [constant] = {constant, KILN_CLASS_##kind, bits, exponent, mantissa, bias,                       \
                KILN_SPECIALS_##specials, dlpack, #name, aliases, numpy},
/* clang-format on */
/* Its size refuses a table whose values leave a gap. */
static const kiln_type_info table[1 + KILN_TYPE_COUNT] = {KILN_TYPE_TABLE(INFO)};

const char *kiln_version(void) {
  return KILN_VERSION;
}

const kiln_type_info *kiln_type_describe(kiln_type type) {
  return kiln_type_is_valid(type) ? &table[type] : NULL;
}

const char *kiln_type_name(kiln_type type) {
  return kiln_type_is_valid(type) ? table[type].name : "none";
}

/* Not strncasecmp, which follows the locale: in Turkish, "I8" is not "i8". */
static bool same_letters(const char *name, const char *lower_case, size_t length) {
  for (size_t i = 0; i < length; i++)
    if ((name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]) != lower_case[i])
      return false;
  return name[length] == '\0';
}

static bool is_among(const char *name, const char *words) {
  for (const char *word = words; *word; word += strspn(word, " ")) {
    const size_t length = strcspn(word, " ");
    if (same_letters(name, word, length))
      return true;
    word += length;
  }
  return false;
}

kiln_type kiln_type_from_name(const char *name) {
  for (kiln_type type = 1; name && type <= KILN_TYPE_COUNT; type++)
    if (is_among(name, table[type].name) || is_among(name, table[type].aliases))
      return type;
  return KILN_NO_TYPE;
}

int64_t kiln_offset_of(const void *pointer, kiln_type type) {
  const uintptr_t past = (uintptr_t)pointer % KILN_ALIGNMENT,
                  bits = (uintptr_t)kiln_type_bits(type);
  return bits ? (int64_t)((past & -past) * 8 / bits) : 0;
}
