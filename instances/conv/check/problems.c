/* Convolution problems, in all three directions. */
#include <string.h>

#include "conv/check/layer.h"
#include "kiln/check.h"

static const char *const types[] = {"f32", "f16", "bf16", "f64"};

static int sought_by(const kiln_instance_info *of) {
  return strstr(of->op, "data") ? X : strstr(of->op, "weight") ? W : Y;
}

/* The instance's, or else any that it should take. */
static kiln_string draw_type(kiln_suite *to) {
  if (kiln_parameter_is(&to->of, "sum_type", "f64"))
    return (kiln_string){"f64"};
  const kiln_string type = kiln_parameter(&to->of, "type", 0);
  return *type.text ? type : kiln_format("%s", types[kiln_draw(to, 0, to->of.general ? 3 : 2)]);
}

/* The result gets the instance's type. The forward pass also gets its epilogue, and a bias of some
 * type or none. */
static void offer_layer(kiln_suite *to, layer made, const char *bias) {
  const kiln_string d_type = kiln_parameter(&to->of, "d_type", 0);
  kiln_string *result = &made.tensor[sought_by(&to->of)];
  if (*d_type.text)
    *result = kiln_format("%s%s", d_type.text, strchr(result->text, ':'));
  if (kiln_parameter_is(&to->of, "tf32", "true"))
    kiln_extend(&made.settings, " math=tf32");
  const kiln_string line = layer_line(&made, sought_by(&to->of));
  if (sought_by(&to->of) == Y)
    kiln_offer(to, "%s epilogue=%s %s%s", line.text, to->of.function, bias ? "bias=" : "",
               bias ? bias : "");
  else
    kiln_offer(to, "%s", line.text);
}

static void offer_channels_last(kiln_suite *to, const char *x, const char *w, const char *y,
                                const char *settings) {
  const kiln_string type = kiln_parameter(&to->of, "type", 0);
  const char *const shapes[] = {x, w, y};
  layer made = {.settings = kiln_format("%s", settings)};
  for (int t = X; t <= Y; t++)
    made.tensor[t] =
        kiln_format("%s:%s@%s", *type.text ? type.text : "f32", shapes[t],
                    strchr(strchr(x, 'x') + 1, 'x') == strrchr(x, 'x') ? "0,2,1" : "0,2,3,1");
  offer_layer(to, made, NULL);
  kiln_offer_to_many(to);
}

/* Several tiles or blocks along every axis of the GEMM. */
static void offer_large(kiln_suite *to) {
  if (to->size != KILN_SUITE_SMALL) {
    offer_channels_last(to, "2x72x9x7", "136x72x3x2", "2x136x9x8", "pad=1");
    offer_channels_last(to, "3x8x800", "8x8x9", "3x8x792", "");
    return;
  }
  /* Just past 128 along M and N, with a shorter K. */
  static const char *const least[][3] = {[X] = {"2x136x9x8", "16x136x3x2", "2x16x9x9"},
                                         [W] = {"1x24x9x7", "136x24x3x2", "1x136x9x8"},
                                         [Y] = {"2x16x9x7", "136x16x3x2", "2x136x9x8"}};
  const char *const *shapes = least[sought_by(&to->of)];
  offer_channels_last(to, shapes[X], shapes[W], shapes[Y], "pad=1");
  offer_channels_last(to, "2x8x150", "8x8x9", "2x8x142", "");
}

/* Windows that do not overlap: in both orders, as a whole image, and with gaps between them. */
static void offer_patches(kiln_suite *to, const char *type) {
  static const char *const layers[][5] = {{"3x3x14x21", "20x3x7x7", "3x20x2x3", "7", ""},
                                          {"2x3x8x12", "24x3x4x4", "2x24x2x3", "4", "@0,2,3,1"},
                                          {"40x2x5x9", "9x2x5x9", "40x9x1x1", "9", ""},
                                          {"2x5x10x9", "8x5x2x3", "2x8x2x2", "6", "@0,2,3,1"}};
  const bool small = to->size == KILN_SUITE_SMALL;
  for (int i = small ? (int)kiln_draw(to, 0, 3) : 0; i < KILN_COUNT(layers); i += small ? 4 : 1) {
    layer made = {.settings = kiln_format("stride=%s", layers[i][3])};
    for (int t = X; t <= Y; t++)
      made.tensor[t] = kiln_format("%s:%s%s", type, layers[i][t], layers[i][4]);
    offer_layer(to, made, i % 2 ? "f32" : NULL);
  }
}

/* A long K beside a small result, which the CPU splits among its threads. */
static void offer_deep(kiln_suite *to) {
  if (sought_by(&to->of) == W)
    offer_channels_last(to, "5x3x50x61", "8x3x2x1", "5x8x51x63", "pad=1");
  else if (sought_by(&to->of) == X)
    offer_channels_last(to, "1x12x2x2", "2050x12x3x2", "1x2050x2x3", "pad=1");
  else
    offer_channels_last(to, "1x2050x2x2", "12x2050x3x2", "1x12x2x3", "pad=1");
}

static void make_layers(kiln_suite *to) {
  const kiln_instance_info *of = &to->of;
  const bool by_vectors =
      kiln_parameter_number(of, "a_vector", 0, 1) * kiln_parameter_number(of, "b_vector", 0, 1) > 1;
  const bool rare = of->general && strcmp(of->function, "copy") != 0;
  const int draws = rare                                  ? 2
                    : to->size == KILN_SUITE_SMALL        ? 4
                    : *kiln_parameter(of, "type", 0).text ? 16
                                                          : 60;
  for (int i = 0; i < draws; i++) {
    const kiln_string type = draw_type(to);
    offer_layer(to,
                small_layer(&to->random, type.text, (int)kiln_parameter_number(of, "axes", 0, 3),
                            by_vectors && i % 2 == 0),
                i % 2 ? types[kiln_draw(to, 0, 2)] : NULL);
  }
  if (!rare)
    offer_large(to);
  if (by_vectors)
    offer_patches(to, draw_type(to).text);
  if (!of->general && strncmp(of->algorithm, "cpu_", strlen("cpu_")) == 0)
    offer_deep(to);
}

/* Up to a few tiles of positions. Every other one has no stride. The first half are channels last,
 * and the rest need copies: for their order, their alignment, or their few or odd channels. */
static void make_hopper(kiln_suite *to) {
  const kiln_string type = draw_type(to);
  const bool deep = kiln_parameter_number(&to->of, "axes", 0, 2) == 3;
  const bool splits_images =
      sought_by(&to->of) == W && (kiln_parameter_is(&to->of, "split", "true") ||
                                  kiln_parameter_is(&to->of, "stream_k", "true"));
  for (int i = 0; i < 28; i++) {
    const bool copies = i >= 14, few = copies && i % 4 < 2;
    const int rank = deep ? 3 : i % 5 == 4 ? 1 : 2;
    const int64_t groups = i % 3 == 2 && !few ? 2 : 1, unit = groups > 1 ? 64 : 8;
    const int64_t spare = rank == 1 ? 150 : rank == 2 ? 11 : 5;
    outline of = {.type = type.text,
                  .rank = rank,
                  .aligned = !copies,
                  .groups = groups,
                  .most_filter = i == 0         ? 2
                                 : few && !deep ? 7
                                                : 3,
                  .strides = {1, i % 2 ? 3 - deep : 1},
                  .most_dilation = few && i % 8 ? 1 : 2,
                  .spare = {i == 0 ? spare : 0, spare}};
    of.order = copies ? (layer_order)kiln_draw(to, CHANNELS_FIRST, ANY_ORDER) : CHANNELS_LAST;
    of.images = i == 0 ? 70 : kiln_draw(to, 1, 3) * (splits_images ? 4 : 1);
    of.channels = few      ? kiln_draw(to, 1, 16)
                  : copies ? kiln_draw(to, 33, 80)
                           : unit * kiln_draw(to, 1, 128 / unit);
    of.filters = copies && i % 7 == 0 ? kiln_draw(to, 33, 80) : unit * kiln_draw(to, 1, 128 / unit);
    offer_layer(to, layer_of(&to->random, &of), i % 4 ? NULL : types[i / 4 % 3]);
  }
  offer_patches(to, type.text);
  if (to->size == KILN_SUITE_WIDE && !deep && kiln_parameter_is(&to->of, "store", "scatter"))
    offer_channels_last(to, "130x72x47x48", "64x72x3x3", "130x64x24x24", "stride=2 pad=1");
  /* It must refuse these, or else get them right. */
  for (int i = 0; i < 8; i++)
    offer_layer(to, small_layer(&to->random, type.text, 3, i % 2), NULL);
}

/* Channels that suit the tile, in any order. The first layer has several tiles for each block. */
static void make_halo(kiln_suite *to) {
  const kiln_instance_info *its = &to->of;
  const int64_t width = kiln_parameter_number(its, "tile", 1, 0),
                depth = kiln_parameter_number(its, "tile", 2, 0);
  const bool packed = kiln_parameter_is(its, "packed", "true"),
             folds = kiln_parameter_is(its, "vector", "4");
  const bool full = to->size != KILN_SUITE_SMALL, data = sought_by(its) == X;
  const kiln_string type = draw_type(to);
  for (int i = 0; i < (full ? 24 : 5); i++) {
    const int rank = i < 3 || i % 4 < 2 ? 2 : i % 4 == 2 ? 1 : 3;
    const int64_t spare = rank == 1 ? 300 : rank == 3 ? 5 : i == 0 && full ? 90 : 20;
    outline of = {.type = type.text,
                  .rank = rank,
                  .aligned = i % 3 != 2,
                  .most_filter = i < 3 || rank == 3 ? 3 : 7,
                  .strides = {1, i % 2 ? 2 : 1},
                  .most_dilation = i % 5 == 4 ? 2 : 1,
                  .spare = {i == 0 ? spare * 3 / 4 : 0, spare}};
    of.order = i % 3 != 2 ? CHANNELS_LAST : (layer_order)kiln_draw(to, CHANNELS_FIRST, ANY_ORDER);
    of.images = i == 0 && full ? 20 : kiln_draw(to, 1, full ? 5 : 2);
    const int64_t unit = i % 3 != 2 ? 8 : 1, size = 16 >> kiln_draw(to, 0, 4);
    const int64_t read = packed  ? size
                         : folds ? kiln_draw(to, 1, 4)
                                 : unit * kiln_draw(to, depth / 2 / unit + 1, depth / unit);
    const int64_t made =
        packed ? size : unit * kiln_draw(to, width / 4 / unit + 1, (width + width / 2) / unit);
    of.groups = packed                 ? (size == 16 ? 1 : 8 / size) * kiln_draw(to, 2, 12)
                : i % 4 == 3 && !folds ? 3
                                       : 1;
    of.channels = data ? made : read, of.filters = data ? read : made;
    offer_layer(to, layer_of(&to->random, &of), i % 2 ? types[kiln_draw(to, 0, 2)] : NULL);
  }
}

/* Filters up to two iterations wide, and on a real device enough strips for several parts. */
static void make_depthwise(kiln_suite *to) {
  const int64_t vector = kiln_parameter_number(&to->of, "vector", 0, 1),
                taps = kiln_parameter_number(&to->of, "taps", 0, 1);
  const int64_t step = kiln_parameter_number(&to->of, "step", 0, 1);
  const bool any_stride = taps == 1 || sought_by(&to->of) == X, full = to->size != KILN_SUITE_SMALL;
  const int draws = !full ? 5 : *kiln_parameter(&to->of, "type", 0).text ? 14 : 60;
  for (int i = 0; i < draws; i++) {
    const kiln_string type = draw_type(to);
    const int rank = i == 0 || i % 5 > 1 ? 2 : i % 2 ? 1 : 3;
    const bool large = i == 0, narrow = vector == 1 && i % 3 == 1;
    const int64_t spare = rank == 1 ? 90 : rank == 3 ? 3 : large && full ? 50 : 12;
    outline of = {.type = type.text,
                  .rank = rank,
                  .aligned = vector > 1,
                  .most_filter = large || rank == 3 ? 3 : taps + 3,
                  .strides = {any_stride ? 1 : step, any_stride ? 3 : step},
                  .most_dilation = taps == 1 ? 3 : 1,
                  .spare = {large ? spare / 2 : 0, spare}};
    of.order = vector > 1 ? CHANNELS_LAST : (layer_order)kiln_draw(to, CHANNELS_FIRST, ANY_ORDER);
    of.images = large && full ? 9 : kiln_draw(to, 1, 2);
    of.groups = vector * (large || i == 1 ? kiln_draw(to, 25, 40) : kiln_draw(to, 1, 5));
    of.channels = narrow ? kiln_draw(to, 1, 3) : 1;
    of.filters = narrow ? kiln_draw(to, 1, 3) : 1;
    offer_layer(to, layer_of(&to->random, &of), i % 3 ? NULL : types[kiln_draw(to, 0, 2)]);
  }
  /* It must refuse these, or else get them right. */
  for (int i = 0; i < 2; i++) {
    const kiln_string type = draw_type(to);
    const outline of = {type.text, 2, CHANNELS_LAST, i == 0, 1, 8, 1, 1, 3, {1, 2}, 2, {0, 5}};
    offer_layer(to, layer_of(&to->random, &of), NULL);
  }
}

/* Every width of filter, stride and type, on rows that are shorter and longer than a strip. The
 * padding may be wider than the filter, and the groups need not fill their last vector. */
static void make_sliding(kiln_suite *to) {
  for (int i = 0; i < (to->size == KILN_SUITE_SMALL ? 18 : 54); i++) {
    const int64_t taps[] = {kiln_draw(to, 1, 5), 3 + 2 * (i % 3)}, dilation = kiln_draw(to, 1, 2);
    const bool strided = sought_by(&to->of) == Y;
    const int64_t strides[] = {strided ? kiln_draw(to, 1, 3) : 1, strided ? 1 + i / 3 % 2 : 1};
    const int64_t groups = kiln_draw(to, 16, 50), images = kiln_draw(to, 1, 3);
    int64_t in[2], out[2], lo[2], hi[2];
    for (int axis = 0; axis < 2; axis++) {
      const int64_t window = (taps[axis] - 1) * (axis ? 1 : dilation) + 1;
      lo[axis] = kiln_draw(to, 0, window + 1), hi[axis] = kiln_draw(to, 0, window + 1);
      const int64_t least = window - lo[axis] - hi[axis];
      in[axis] = (least > 1 ? least : 1) + kiln_draw(to, 0, axis ? 30 : 5);
      out[axis] = (in[axis] + lo[axis] + hi[axis] - window) / strides[axis] + 1;
    }
    const int64_t shapes[][4] = {[X] = {images, groups, in[0], in[1]},
                                 [W] = {groups, 1, taps[0], taps[1]},
                                 [Y] = {images, groups, out[0], out[1]}};
    layer made = {.settings =
                      kiln_format("groups=%d dilation=%d,1 stride=%s pad_lo=%s pad_hi=%s",
                                  (int)groups, (int)dilation, kiln_join(strides, 2, ',').text,
                                  kiln_join(lo, 2, ',').text, kiln_join(hi, 2, ',').text)};
    for (int t = X; t <= Y; t++)
      made.tensor[t] = kiln_format("%s:%s@%s", types[i / 6 % 3], kiln_join(shapes[t], 4, 'x').text,
                                   t == W && i % 5 == 0 ? "3,2,1,0" : "0,2,3,1");
    offer_layer(to, made, i % 4 == 3 ? types[kiln_draw(to, 0, 2)] : NULL);
  }
  /* It must refuse these, or else get them right. */
  for (int i = 0; i < 6; i++) {
    const outline of = {"f32", 1 + i % 3, CHANNELS_LAST, i % 2, 1, 24, 1, 1, 3, {1, 2}, 2, {0, 5}};
    offer_layer(to, layer_of(&to->random, &of), NULL);
  }
}

/* Also the commonest layers in both orders, of round sizes and of odd ones, for whatever is too
 * choosy for random ones. */
static void make_generic(kiln_suite *to) {
  static const char *const layers[][3] = {
      {"2x64x8x8", "64x64x3x3", "pad=1"},          {"2x64x8x8", "64x64x1x1", ""},
      {"2x64x8x8", "64x1x3x3", "pad=1 groups=64"}, {"3x72x9x13", "72x72x3x3", "pad=1"},
      {"3x19x9x13", "19x19x3x3", "pad=1"},         {"3x19x9x13", "19x19x1x1", ""},
      {"3x19x9x13", "19x1x3x3", "pad=1 groups=19"}};
  make_layers(to);
  for (int i = 0; i < 2 * KILN_COUNT(layers); i++) {
    const kiln_string type = draw_type(to);
    const char *order = i % 2 ? "@0,2,3,1" : "";
    const kiln_string images = kiln_format("%s:%s%s", type.text, layers[i / 2][0], order);
    const kiln_string filters = kiln_format("%s:%s%s", type.text, layers[i / 2][1], order);
    offer_layer(to, (layer){{images, filters, images}, kiln_format("%s", layers[i / 2][2])}, NULL);
  }
}

static kiln_string parameters_for(kiln_type type) {
  return kiln_type_is_float(type) ? kiln_format("type=%s", kiln_type_name(type))
                                  : (kiln_string){""};
}

static const kiln_maker makers[] = {{"matrix", make_layers, 2},
                                    {"amd", make_layers, 2},
                                    {"ampere", make_layers, 2},
                                    {"tiled", make_layers, 2},
                                    {"cpu_packed", make_layers, 2},
                                    {"hopper", make_hopper, 8},
                                    {"halo", make_halo, 2},
                                    {"depthwise", make_depthwise, 2},
                                    {"cpu_depthwise", make_depthwise, 2},
                                    {"cpu_dot", make_generic, 16},
                                    {"cpu_sliding", make_sliding, 12},
                                    {"general", make_layers, 0},
                                    {"cpu_general", make_layers, 0},
                                    {NULL, make_generic, 1}};

const kiln_problems conv_problems = {makers, parameters_for};
