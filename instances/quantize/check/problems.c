/* quantize's problems: each kind of block, at sizes on the edges of what an instance holds. */
#include "kiln/check.h"

static const char *any_of(kiln_suite *to, const char *const *words, int count) {
  return words[kiln_draw(to, 0, count - 1)];
}

/* `layout` follows x's shape, and `more` ends the line. */
static void offer(kiln_suite *to, kiln_string shape, const char *layout, const char *more) {
  static const char *const floats[] = {"bf16", "f32", "f16", "f8e5m2", "f64"};
  static const char *const results[] = {"f8e4m3", "f8e5m2", "f8e4m3fnuz", "f8e5m2fnuz", "i8",
                                        "u8",     "i4",     "u4",         "f4e2m1"};
  static const char *const scales[] = {"f32", "f32", "bf16", "f16", "e8m0"};
  const kiln_string x = kiln_parameter(&to->of, "type", 0),
                    y = kiln_parameter(&to->of, "y_type", 0);
  const char *x_type = *x.text ? x.text : any_of(to, floats, 4 + to->of.general);
  const char *y_type = *y.text ? y.text : any_of(to, results, KILN_COUNT(results));
  kiln_offer(to, "quantize x=%s:%s%s y=%s scale=%s%s", x_type, shape.text, layout, y_type,
             any_of(to, scales, KILN_COUNT(scales)), more);
}

static void make(kiln_suite *to) {
  const long most = 8 * kiln_parameter_number(&to->of, "depth", 0, 4) *
                    kiln_parameter_number(&to->of, "block", 0, 256);
  const long lengths[] = {8, 32, 136, most / 4 + 8, most, most + 8};
  for (int i = 0; i < KILN_COUNT(lengths); i++)
    offer(to, kiln_format("%dx%ld", lengths[i] < 200 ? 19 : 2, lengths[i]), "",
          kiln_format(" block=1,%ld", lengths[i]).text);
  static const char *const others[][3] = {{"9x384", "", " block=1,128"},
                                          {"9x328", "", ":9x3@1,0 block=1,128"},
                                          {"2x5x64", ":400,72,1+8", " block=1,1,32"},
                                          {"37x72", "", ""},
                                          {"37x72", "", " block=16,32"},
                                          {"37x72", "", " block=37,1"},
                                          {"40x24", "@1,0", " block=8,1"},
                                          {"3x7x48", "", " block=2,3,12"},
                                          {"13x21", "+1", " block=1,5"},
                                          {"5x3x2x7", "@2,0,3,1", " block=2,3,1,4"},
                                          {"6x16", ":0,1", " block=4,16"},
                                          {"0x16", "", " block=1,8"},
                                          {"scalar", "", ""}};
  for (int i = 0; i < KILN_COUNT(others); i++)
    offer(to, kiln_format("%s", others[i][0]), others[i][1], others[i][2]);
  if (to->size != KILN_SUITE_SMALL) {
    offer(to, kiln_format("300x520"), "", " block=128,128");
    offer(to, kiln_format("300x520"), "", " block=1,40");
  }
}

static const kiln_maker makers[] = {{"rows", make, 6}, {"two_pass", make, 10}, {NULL, make, 1}};

const kiln_problems quantize_problems = {makers, NULL};
