/* What the command shows: aligned tables, JSON lines and a progress bar. */
#ifndef KILN_TOOLS_DISPLAY_H
#define KILN_TOOLS_DISPLAY_H

#include <jansson.h>

#include "status.h"

typedef struct table {
  const char *alignment; /* an l or an r for each column */
  char *text;            /* rows on lines, and cells between tabs */
  size_t length;
  FILE *rows;
} table;

/* The heading's cells, like a row's, are separated by tabs. */
void table_start(table *made, const char *alignment, const char *heading);
__attribute__((format(printf, 2, 3))) void table_add(table *to, const char *format, ...);
/* Both print it and free it. */
void table_write(table *done, FILE *to);
void table_finish(table *done);

/* JSON must be UTF-8, which a path need not be: then its bytes beyond ASCII become "?". */
json_t *json_text(const char *text);
/* Prints the object on one line, and releases it. */
void print_json(json_t *object);

/* The bar is drawn on standard error, if that is a terminal. `fraction` is of the current part. */
void progress_frame(int part, int parts);
void progress_show(double fraction, const char *label);
void progress_clear(void);

#endif
