#include "text.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "float_mode.h"

void kiln_append(char *text, size_t size, const char *format, ...) {
  const size_t used = strlen(text);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text + used, size - used, format, arguments);
  va_end(arguments);
}

void kiln_append_text(char *text, size_t size, const char *more) {
  const size_t used = strlen(text), length = strnlen(more, size - used - 1);
  memcpy(text + used, more, length);
  text[used + length] = '\0';
}

void kiln_append_word(char *text, size_t size, const char *word) {
  kiln_append_text(text, size, text[0] ? ", " : "");
  kiln_append_text(text, size, word);
}

void kiln_append_integers(char *text, size_t size, const int64_t *values, int count,
                          char separator) {
  for (int i = 0; i < count; i++) {
    char digits[24] = "", *first = digits + sizeof digits - 1;
    uint64_t rest = values[i] < 0 ? -(uint64_t)values[i] : (uint64_t)values[i];
    do
      *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (values[i] < 0)
      *--first = '-';
    if (i > 0)
      *--first = separator;
    kiln_append_text(text, size, first);
  }
}

/* The caller's locale may write one half as "0,5". */
static locale_t enter_c_locale(void) {
  return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t callers) {
  freelocale(uselocale(callers));
}

void kiln_append_number(char *text, size_t size, double value) {
  KILN_DEFAULT_FLOAT_MODE();
  const locale_t callers = enter_c_locale();
  char number[32];
  for (int digits = 15; digits <= 17; digits++) {
    snprintf(number, sizeof number, "%.*g", digits, value);
    if (strtod(number, NULL) == value)
      break;
  }
  leave_c_locale(callers);
  kiln_append_text(text, size, number);
}

bool kiln_read_number(const char *text, double *value) {
  KILN_DEFAULT_FLOAT_MODE();
  const locale_t callers = enter_c_locale();
  char *end = NULL;
  errno = 0;
  *value = strtod(text, &end);
  const bool overflowed = errno == ERANGE && isinf(*value);
  leave_c_locale(callers);
  return end != text && *end == '\0' && !overflowed;
}
