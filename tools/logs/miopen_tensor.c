/* The ways in which MIOpenDriver's lines describe a tensor. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "logs/miopen.h"

const char *miopen_numbers(bench_command *line, const char *name, const char *text, char between,
                           int64_t least, number_list *read) {
  *read = (number_list){0};
  while (read->count < KILN_MAX_RANK && isdigit((unsigned char)*text)) {
    char *end = NULL;
    const int64_t value = strtoll(text, &end, 10);
    if (value < least || value > INT32_MAX)
      break;
    read->at[read->count++] = value;
    /* Only a descriptor's sizes may have something after them. */
    if (!*end || (*end == ',' && between != ','))
      return end;
    if (*end != between)
      break;
    text = end + 1;
  }
  char *why =
      format_text("expected up to %d whole numbers from %" PRId64 " to %d, joined by \"%c\"",
                  KILN_MAX_RANK, least, INT32_MAX, between);
  refuse_flag(line, name, why);
  free(why);
  *read = (number_list){1, {least}};
  return "";
}

enum { N, C, D, H, W, AXES };

/* The log writes just the axes that the tensor has. The driver has a default for each, and drops
 * one of size 0 along with those that only a higher rank has. */
static number_list read_sizes(bench_command *line, const char *const *names) {
  const bool logged = line->from_miopens_log;
  int64_t sizes[AXES] = {0};
  for (int i = 0; i < AXES; i++)
    if (!logged || i == N || flag_given(line, names[i]))
      sizes[i] = flag_size(line, names[i], logged || i == N || i == W);
  sizes[H] *= sizes[C] > 0;
  sizes[D] *= sizes[H] > 0;
  number_list shape = {0};
  for (int i = 0; i < AXES; i++) {
    if (sizes[i] == 0)
      continue;
    shape.at[shape.count++] = sizes[i];
    /* The line may be from the log all the same, without its prefix. */
    if (i >= D && !flag_given(line, names[i]) && flag_given(line, "batchsize"))
      caveat_flag(line, names[i], "the driver's default, which a line from the log does not mean");
  }
  return shape;
}

number_list miopen_shape(bench_command *line) {
  const char *const names[AXES] = {flag_given(line, "in_n") ? "in_n" : "batchsize",
                                   flag_given(line, "in_c") ? "in_c" : "in_channels", "in_d",
                                   "in_h", "in_w"};
  const bool described = flag_given(line, "input");
  bool sized = false;
  for (int i = 0; i < AXES; i++) {
    sized |= flag_given(line, names[i]);
    if (described && flag_given(line, names[i]))
      refuse_flag(line, names[i], "--input gives the sizes too");
  }
  if (!described && (sized || !*flag_text(line, "input")))
    return read_sizes(line, names);
  number_list shape;
  if (*miopen_numbers(line, "input", flag_text(line, "input"), 'x', 1, &shape))
    caveat_flag(line, "input", "the driver takes only the sizes, and so does Kiln");
  return shape;
}

static char *write_numbers(char *at, char first, char between, int count, const int64_t *numbers) {
  for (int i = 0; i < count; i++)
    at += sprintf(at, "%c%" PRId64, i > 0 ? between : first, numbers[i]);
  return at;
}

tensor_text miopen_strided(const char *type, const number_list *shape, const number_list *strides) {
  tensor_text made;
  char *at = made.text + sprintf(made.text, "%s", type);
  at = write_numbers(at, ':', 'x', shape->count, shape->at);
  if (strides)
    write_numbers(at, ':', ',', strides->count, strides->at);
  return made;
}

tensor_text miopen_ordered(bench_command *line, const char *type, int rank, const int64_t *shape,
                           const char *name, const char *layout) {
  const char *axes = rank == 4 ? "NCHW" : "NCDHW";
  layout = layout ? layout : axes;
  bool orders = strlen(layout) == (size_t)rank;
  for (int i = 0; i < rank; i++)
    orders &= strchr(layout, axes[i]) || strchr(layout, tolower(axes[i]));
  if (!orders) {
    refuse_flag(line, name,
                rank == 4 ? "expected an order of the letters NCHW"
                          : "expected an order of the letters NCDHW");
    layout = axes;
  }
  tensor_text made;
  char *at = write_numbers(made.text + sprintf(made.text, "%s", type), ':', 'x', rank, shape);
  for (int i = 0; i < rank; i++)
    at += sprintf(at, "%c%td", i > 0 ? ',' : '@',
                  strchr(axes, toupper((unsigned char)layout[i])) - axes);
  return made;
}

tensor_text miopen_tensor(bench_command *line, const char *type, int rank, const int64_t *shape,
                          const char *layout_flag) {
  return miopen_ordered(line, type, rank, shape, layout_flag,
                        flag_given(line, layout_flag) ? flag_text(line, layout_flag) : NULL);
}
