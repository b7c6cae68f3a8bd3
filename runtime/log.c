#include "log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void kiln_log(const char *problem, const char *format, ...) {
  const char *level = getenv("KILN_LOG");
  if (!level || !*level || strcmp(level, "0") == 0)
    return;
  char remark[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(remark, sizeof remark, format, arguments);
  va_end(arguments);
  /* It may quote a file, whose line break would end the comment. */
  for (char *at = remark; *at; at++)
    if ((unsigned char)*at < ' ')
      *at = ' ';
  fprintf(stderr, "%s%s# kiln: %s\n", problem ? problem : "", problem ? "  " : "", remark);
}
