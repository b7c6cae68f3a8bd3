#include "selftest/anonymous.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "status.h"

static bool is_whole_word(const char *text, const char *at, const char *name) {
  const size_t length = name ? strlen(name) : 0;
  return length > 1 && strncmp(at, name, length) == 0 && !isalnum((unsigned char)at[length]) &&
         (at == text || *at == '/' || !isalnum((unsigned char)at[-1]));
}

char *anonymous(const char *text) {
  struct utsname system = {0};
  uname(&system);
  const char *const names[][2] = {{getenv("HOME"), "~"},
                                  {getenv("USER"), "USER"},
                                  {getenv("LOGNAME"), "USER"},
                                  {system.nodename, "HOST"}};
  const size_t count = sizeof names / sizeof names[0];
  char *clean = NULL;
  size_t length = 0;
  FILE *to = or_exit(open_memstream(&clean, &length));
  for (const char *at = text; *at;) {
    size_t found = 0;
    while (found < count && !is_whole_word(text, at, names[found][0]))
      found++;
    if (found < count)
      fputs(names[found][1], to);
    else
      fputc(isprint((unsigned char)*at) || *at == '\n' || *at == '\t' ? *at : '?', to);
    at += found < count ? strlen(names[found][0]) : 1;
  }
  fclose(to);
  return clean;
}
