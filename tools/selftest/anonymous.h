/* Makes another program's messages fit for a public bug report. */
#ifndef KILN_TOOLS_ANONYMOUS_H
#define KILN_TOOLS_ANONYMOUS_H

/* A copy in printable ASCII, without the home folder and the names of the user and the host. The
 * caller frees it. */
char *anonymous(const char *text);

#endif
