/* Finds Kiln's own problem lines in text. */
#ifndef KILN_TOOLS_KILN_LOG_H
#define KILN_TOOLS_KILN_LOG_H

#include <stdbool.h>

/* Whether the text starts with an op and a key. */
bool starts_problem(const char *text);
/* Where the problem of a KILN_LOG line begins, whatever the application printed before it, or NULL.
 */
char *find_logged(char *text);

#endif
