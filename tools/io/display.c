#include "io/display.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MOST_COLUMNS = 12, BAR_WIDTH = 24 };

void table_start(table *made, const char *alignment, const char *heading) {
  *made = (table){.alignment = alignment};
  made->rows = open_memstream(&made->text, &made->length);
  table_add(made, "%s", heading);
}

void table_add(table *to, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(to->rows, format, arguments);
  va_end(arguments);
  fputc('\n', to->rows);
}

/* Measures the columns, or with a file uses the measures. */
static void lay_out(const table *done, int widths[MOST_COLUMNS], FILE *to) {
  int column = 0, owed = 0;
  for (const char *cell = done->text; *cell;) {
    const int length = (int)strcspn(cell, "\t\n");
    widths[column] = length > widths[column] ? length : widths[column];
    /* Spaces are owed until there is text after them, so that no line ends in any. */
    const bool right = done->alignment[column] == 'r';
    owed += right ? widths[column] - length : 0;
    if (to && length > 0)
      fprintf(to, "%*s%.*s", owed, "", length, cell);
    owed = (length > 0 ? 0 : owed) + (right ? 0 : widths[column] - length) + 2;
    column++;
    cell += length;
    if (*cell++ == '\n') {
      column = owed = 0;
      if (to)
        fputc('\n', to);
    }
  }
}

void table_write(table *done, FILE *to) {
  fclose(done->rows);
  int widths[MOST_COLUMNS] = {0};
  lay_out(done, widths, NULL);
  lay_out(done, widths, to);
  free(done->text);
}

void table_finish(table *done) {
  table_write(done, stdout);
}

json_t *json_text(const char *text) {
  json_t *string = json_string(text);
  if (string)
    return string;
  char *plain = format_text("%s", text);
  for (char *at = plain; *at; at++)
    if (*at & 0x80)
      *at = '?';
  string = json_string(plain);
  free(plain);
  return string;
}

void print_json(json_t *object) {
  json_dumpf(object, stdout, JSON_REAL_PRECISION(6));
  json_decref(object);
  putchar('\n');
}

static int current_part, part_count = 1;

void progress_frame(int part, int parts) {
  current_part = part;
  part_count = parts;
}

void progress_show(double fraction, const char *label) {
  fraction = (current_part + fraction) / part_count;
  struct winsize terminal = {0};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) != 0)
    return;
  char bar[BAR_WIDTH + 1] = "";
  memset(bar, '.', BAR_WIDTH);
  memset(bar, '#', (size_t)(fraction * BAR_WIDTH));
  const int room = (terminal.ws_col > 0 ? terminal.ws_col : 80) - BAR_WIDTH - 10;
  fprintf(stderr, "\r[%s] %3.0f%% %.*s\033[K", bar, 100 * fraction, room > 0 ? room : 0, label);
}

void progress_clear(void) {
  if (isatty(STDERR_FILENO))
    fputs("\r\033[K", stderr);
}
