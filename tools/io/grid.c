#include "io/grid.h"

#include <math.h>
#include <string.h>

#include "io/save.h"

typedef struct label {
  char offset[24], owner[48];
} label;

static label label_of(const cell *of) {
  label made = {"", ""};
  snprintf(made.offset, sizeof made.offset, "%" PRId64, of->offset);
  const int used =
      of->block < 0 ? 0 : snprintf(made.owner, sizeof made.owner, "B%" PRId64, of->block);
  if (of->thread >= 0)
    snprintf(made.owner + used, sizeof made.owner - (size_t)used, "T%" PRId64, of->thread);
  return made;
}

static void measure(const grid *shown, int *offset_width, int *owner_width) {
  *offset_width = *owner_width = 0;
  for (const cell *at = shown->cells; at < shown->cells + shown->rows * shown->columns; at++) {
    const label text = label_of(at);
    *offset_width = (int)fmax(*offset_width, (double)strlen(text.offset));
    *owner_width = (int)fmax(*owner_width, (double)strlen(text.owner));
  }
}

void grid_print(const grid *shown) {
  int offset_width = 0, owner_width = 0;
  measure(shown, &offset_width, &owner_width);
  for (int64_t row = 0; row < shown->rows; row++) {
    for (int64_t column = 0; column < shown->columns; column++) {
      const cell *at = &shown->cells[column * shown->rows + row];
      const label text = label_of(at);
      const bool last = column + 1 == shown->columns;
      printf(" %c%*s%s%-*s%s", at->chosen ? '[' : ' ', offset_width, text.offset,
             owner_width ? " " : "", last && !at->chosen ? 0 : owner_width, text.owner,
             at->chosen ? "]"
             : last     ? ""
                        : " ");
    }
    putchar('\n');
  }
}

enum { CHARACTER = 8, CELL_HEIGHT = 32, MARGIN = 8, TITLE_HEIGHT = 24 };

/* The golden angle keeps neighbouring owners' hues far apart. */
static unsigned colour_of(const grid *shown, const cell *at) {
  const int64_t owner = at->thread >= 0 ? at->thread : at->block;
  const double depth = owner < 0                          ? (at->chosen ? 0.35 : 0)
                       : at->chosen || !shown->has_choice ? 0.45
                                                          : 0.14;
  unsigned colour = 0;
  for (int channel = 0; channel < 3; channel++) {
    const double wave = (1 - cos(3.6 + 2.39996 * (double)owner - 2.0944 * channel)) / 2;
    colour = colour << 8 | (unsigned)(255 * (1 - depth * wave));
  }
  return colour;
}

outcome grid_save_svg(const grid *shown, const char *path) {
  int offset_width = 0, owner_width = 0;
  measure(shown, &offset_width, &owner_width);
  const int step = CHARACTER * ((int)fmax(fmax(offset_width, owner_width), 3) + 1);
  const double width =
      fmax((double)(shown->columns * step), CHARACTER * (double)strlen(shown->title)) + 2 * MARGIN;
  draft out;
  TRY(draft_open(path, &out));
  fprintf(
      out.file,
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%d\" font-family=\"monospace\" font-size=\"12\" text-anchor=\"middle\">\n"
      "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n<text x=\"%d\" y=\"%d\" text-anchor=\"start\">%s</text>\n",
      width, (int)shown->rows * CELL_HEIGHT + TITLE_HEIGHT + 2 * MARGIN, MARGIN,
      MARGIN + TITLE_HEIGHT / 2, shown->title);
  for (int i = 0; i < shown->rows * shown->columns; i++) {
    const cell *at = &shown->cells[i];
    const label text = label_of(at);
    const int x = MARGIN + (int)(i / shown->rows) * step,
              y = MARGIN + TITLE_HEIGHT + (int)(i % shown->rows) * CELL_HEIGHT;
    fprintf(
        out.file,
        "<g transform=\"translate(%d %d)\"%s><rect x=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\" stroke=\"#888\"/><text y=\"%d\">%s</text>",
        x + step / 2, y, at->chosen ? " font-weight=\"bold\"" : "", -step / 2, step, CELL_HEIGHT,
        colour_of(shown, at), *text.owner ? 14 : 20, text.offset);
    if (*text.owner)
      fprintf(out.file, "<text y=\"27\" font-size=\"10\">%s</text>", text.owner);
    fputs("</g>\n", out.file);
  }
  fputs("</svg>\n", out.file);
  return draft_commit(&out);
}
