#include "conv/check/layer.h"

enum { STRIDE, DILATION, PAD_LO, PAD_HI };

typedef struct geometry {
  int64_t shapes[3][2 + KILN_CONV_RANK], settings[4][KILN_CONV_RANK];
} geometry;

/* With the filter and the settings of a spatial axis in place, sizes x and y along it. */
static void fit_axis(geometry *to, int axis, int64_t spare) {
  const int64_t span = to->settings[DILATION][axis] * (to->shapes[W][2 + axis] - 1) + 1;
  const int64_t padding = to->settings[PAD_LO][axis] + to->settings[PAD_HI][axis];
  const int64_t size = (span > padding ? span - padding : 1) + spare;
  to->shapes[X][2 + axis] = size;
  to->shapes[Y][2 + axis] = (size + padding - span) / to->settings[STRIDE][axis] + 1;
}

static kiln_string tensor_text(kiln_random *with, const outline *of, const int64_t *shape) {
  const int rank = of->rank + 2;
  int64_t axes[] = {0, 1, 2, 3, 4};
  for (int i = 1; of->order == CHANNELS_LAST && i < rank; i++)
    axes[i] = i + 1 < rank ? i + 1 : 1;
  if (of->order == ANY_ORDER)
    kiln_random_permutation(with, rank, axes);
  return kiln_format("%s:%s@%s+%d", of->type, kiln_join(shape, rank, 'x').text,
                     kiln_join(axes, rank, ',').text,
                     !of->aligned && kiln_random_between(with, 0, 3) == 0);
}

static geometry without_space(const outline *of) {
  return (geometry){.shapes = {[X] = {of->images, of->groups * of->channels},
                               [W] = {of->groups * of->filters, of->channels},
                               [Y] = {of->images, of->groups * of->filters}}};
}

static layer written(kiln_random *with, const outline *of, const geometry *sizes) {
  layer made;
  made.settings = kiln_format("stride=%s dilation=%s pad_lo=%s pad_hi=%s groups=%" PRId64,
                              kiln_join(sizes->settings[STRIDE], of->rank, ',').text,
                              kiln_join(sizes->settings[DILATION], of->rank, ',').text,
                              kiln_join(sizes->settings[PAD_LO], of->rank, ',').text,
                              kiln_join(sizes->settings[PAD_HI], of->rank, ',').text, of->groups);
  for (int t = X; t <= Y; t++)
    made.tensor[t] = tensor_text(with, of, sizes->shapes[t]);
  return made;
}

layer layer_of(kiln_random *with, const outline *of) {
  geometry sizes = without_space(of);
  for (int i = 0; i < of->rank; i++) {
    sizes.shapes[W][2 + i] = kiln_random_between(with, 1, of->most_filter);
    sizes.settings[STRIDE][i] = kiln_random_between(with, of->strides[0], of->strides[1]);
    sizes.settings[DILATION][i] = kiln_random_between(with, 1, of->most_dilation);
    sizes.settings[PAD_LO][i] = kiln_random_between(with, 0, 2);
    sizes.settings[PAD_HI][i] = kiln_random_between(with, 0, 2);
    fit_axis(&sizes, i, kiln_random_between(with, of->spare[0], of->spare[1]));
  }
  return written(with, of, &sizes);
}

static int64_t draw_channels(kiln_random *with, bool by_vectors) {
  return by_vectors || kiln_random_between(with, 0, 1) ? 8 * kiln_random_between(with, 1, 3)
                                                       : kiln_random_between(with, 1, 19);
}

layer small_layer(kiln_random *with, const char *type, int most_rank, bool by_vectors) {
  const int rank = (int)kiln_random_between(with, 1, most_rank);
  const bool pointwise = kiln_random_between(with, 0, 3) == 0;
  outline of = {.type = type, .rank = rank, .aligned = by_vectors};
  of.order = by_vectors ? CHANNELS_LAST
                        : (layer_order)kiln_random_between(with, CHANNELS_FIRST, ANY_ORDER);
  of.groups = kiln_random_between(with, 0, 1) ? 1 : kiln_random_between(with, 2, 3);
  of.images = kiln_random_between(with, 1, 2);
  of.channels = draw_channels(with, by_vectors);
  of.filters = draw_channels(with, by_vectors);
  geometry sizes = without_space(&of);
  for (int i = 0; i < rank; i++) {
    sizes.shapes[W][2 + i] = pointwise ? 1 : kiln_random_between(with, 1, 5 - rank);
    sizes.settings[STRIDE][i] =
        kiln_random_between(with, 0, 1) ? 1 : kiln_random_between(with, 2, 5 - rank);
    sizes.settings[DILATION][i] = kiln_random_between(with, 1, 3);
    sizes.settings[PAD_LO][i] = pointwise ? 0 : kiln_random_between(with, 0, 3);
    sizes.settings[PAD_HI][i] = pointwise ? 0 : kiln_random_between(with, 0, 2);
    fit_axis(&sizes, i, kiln_random_between(with, 0, rank == 1 ? 70 : 12 / rank / rank));
  }
  return written(with, &of, &sizes);
}

kiln_string layer_line(const layer *of, int sought) {
  static const char *const ops[] = {
      [X] = "conv_bwd_data", [W] = "conv_bwd_weight", [Y] = "conv_fwd"};
  return kiln_format("%s %s=%s %s=%s %s=%s %s", ops[sought], sought == X ? "dx" : "x",
                     of->tensor[X].text, sought == W ? "dw" : "w", of->tensor[W].text,
                     sought == Y ? "y" : "dy", of->tensor[Y].text, of->settings.text);
}
