/* Results as one page that needs no other file: page.html, with its style, script and data. */
#ifndef KILN_TOOLS_HTML_H
#define KILN_TOOLS_HTML_H

#include <jansson.h>

void html_write(FILE *file, const json_t *results);

#endif
