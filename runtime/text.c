#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void kiln_append(char *text, size_t size, const char *format, ...) {
  const size_t used = strlen(text);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text + used, size - used, format, arguments);
  va_end(arguments);
}

void kiln_append_word(char *text, size_t size, const char *word) {
  kiln_append(text, size, "%s%s", text[0] ? ", " : "", word);
}

void kiln_append_integers(char *text, size_t size, const int64_t *values, int count,
                          char separator) {
  for (int i = 0; i < count; i++)
    kiln_append(text, size, "%.*s%" PRId64, i > 0, &separator, values[i]);
}

/* The caller's locale may write one half as "0,5". */
static locale_t enter_c_locale(void) {
  return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t callers) {
  freelocale(uselocale(callers));
}

void kiln_append_number(char *text, size_t size, double value) {
  const locale_t callers = enter_c_locale();
  char number[32];
  for (int digits = 15; digits <= 17; digits++) {
    snprintf(number, sizeof number, "%.*g", digits, value);
    if (strtod(number, NULL) == value)
      break;
  }
  leave_c_locale(callers);
  kiln_append(text, size, "%s", number);
}

bool kiln_read_number(const char *text, double *value) {
  const locale_t callers = enter_c_locale();
  char *end = NULL;
  errno = 0;
  *value = strtod(text, &end);
  const bool overflowed = errno == ERANGE && isinf(*value);
  leave_c_locale(callers);
  return end != text && *end == '\0' && !overflowed;
}
