/* Pool problems. */
#include <string.h>

#include "kiln/check.h"

typedef struct layer {
  const char *image, *settings;
  int spatial;
} layer;

/* Windows that overlap, that leave gaps, that overhang, and that are wider than a thread's taps. */
static const layer layers[] = {{"7x6", "window=3 stride=2 pad=1", 2},
                               {"9x8", "window=2 ceil=yes", 2},
                               {"6x11", "window=3,5 stride=1,2 pad_lo=1,2 pad_hi=0,1", 2},
                               {"41", "window=3 stride=5 dilation=2 pad=2 ceil=yes", 1},
                               {"4x5x6", "window=2,3,2 stride=1,2,3 dilation=2,1,2 pad=1,1,0", 3},
                               {"5x5", "window=5", 2},
                               {"4x3x5", "window=3,2,2 stride=2 pad=1", 3},
                               {"2x1100", "window=1,4 stride=2,1 pad=0,2", 2}};

static kiln_string type_for(kiln_suite *to, bool may_be_integer) {
  static const char *const types[] = {"f32", "f16", "bf16", "f64", "u8", "i8", "i32", "i64"};
  const kiln_string fixed = kiln_parameter(&to->of, "type", 0);
  const int drawn = (int)kiln_draw(to, 0, may_be_integer ? 7 : 3);
  return *fixed.text
             ? fixed
             : kiln_format("%s", types[to->of.general || drawn % 4 < 2 || drawn == 2 ? drawn : 0]);
}

static void offer_layer(kiln_suite *to, const layer *of, int64_t images, int64_t channels,
                        bool channels_last) {
  static const char *const orders[] = {"", "@0,2,1", "@0,2,3,1", "@0,2,3,4,1"};
  const bool backward = strcmp(to->of.op, "pool_bwd") == 0,
             tuned = *kiln_parameter(&to->of, "kind", 0).text;
  const bool integers =
      kiln_type_is_integer(kiln_type_from_name(kiln_parameter(&to->of, "type", 0).text));
  const bool average =
      tuned ? kiln_parameter_is(&to->of, "kind", "avg") : !integers && kiln_draw(to, 0, 1);
  kiln_string line =
      kiln_format("%s %s=%s:%" PRId64 "x%" PRId64 "x%s%s", to->of.op, backward ? "dx" : "x",
                  type_for(to, !average && !backward).text, images, channels, of->image,
                  orders[channels_last ? of->spatial : 0]);
  kiln_extend(&line, " %s=%s %s", backward ? "dy" : "y", type_for(to, !average && !backward).text,
              of->settings);
  if (average)
    kiln_extend(&line, " kind=avg count_pad=%s", kiln_draw(to, 0, 1) ? "yes" : "no");
  else if (tuned && (backward || kiln_parameter_is(&to->of, "indices", "true")))
    kiln_extend(&line, " indices=%s", kiln_parameter(&to->of, "indices_type", 0).text);
  else if (!tuned && kiln_draw(to, 0, 2) > 0)
    kiln_extend(&line, " indices=%s", kiln_draw(to, 0, 1) ? "i32" : "i64");
  kiln_offer(to, "%s", line.text);
}

static void make_direct(kiln_suite *to) {
  const int64_t vector = kiln_parameter_number(&to->of, "vector", 0, 1);
  const bool channels_last = kiln_parameter_is(&to->of, "vector_dim", "c");
  for (int i = 0; i < KILN_COUNT(layers) - 1; i++)
    offer_layer(to, &layers[i], 1 + i % 2, channels_last ? (1 + i % 3) * vector : vector + i % 3,
                channels_last);
  /* It must refuse this, or else get it right. */
  offer_layer(to, &layers[0], 2, vector + 1, true);
  if (to->size == KILN_SUITE_WIDE)
    offer_layer(to, &(layer){"57x56", "window=3 stride=2 pad=1", 2}, 8, 64, channels_last);
}

static void make_any(kiln_suite *to) {
  const bool small = to->size == KILN_SUITE_SMALL;
  for (int round = 0; round < (small ? 2 : 6); round++)
    for (int i = 0; i < KILN_COUNT(layers) - small; i++)
      offer_layer(to, &layers[i], 1 + i % 2,
                  round == 5 && i == 0 ? 530 : 2 * kiln_draw(to, 0, small ? 1 : 9) + 1, round % 2);
  offer_layer(to, &layers[0], 0, 3, false);
  offer_layer(to, &(layer){"0x4", "window=2", 2}, 2, 3, false);
}

static kiln_string parameters_for(kiln_type type) {
  return kiln_type_is_float(type) ? kiln_format("type=%s", kiln_type_name(type))
                                  : kiln_format("%s", "");
}

static const kiln_maker makers[] = {
    {"direct", make_direct, 4}, {"cpu_simd", make_any, 12}, {NULL, make_any, 1}};

const kiln_problems pool_problems = {makers, parameters_for};
