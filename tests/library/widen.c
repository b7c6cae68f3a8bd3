/* kiln/kernel/widen.h, with NVIDIA's arithmetic on pairs worked out on the host. */
#define KILN_MATRIX_AMPERE
#include "kiln/kernel/widen.h"

#include <math.h>

#include "kiln/check/values.h"
#include "support/test.h"

static const kiln_type narrow_types[] = {KILN_U4, KILN_I4,     KILN_F4E2M1, KILN_I8,
                                         KILN_U8, KILN_F8E4M3, KILN_F8E5M2, KILN_F8E4M3FNUZ};

/* Calls `check` for every code in every place of a word, among random others. */
static void each_code(void (*check)(kiln_type from, kiln_type to, uint32_t word, int j, int half)) {
  for (int i = 0; i < 2 * COUNT(narrow_types); i++) {
    const kiln_type from = narrow_types[i / 2];
    const int bits = kiln_type_bits(from), pairs = 16 / bits;
    for (int place = 0; place < 2 * pairs; place++) {
      for (uint32_t code = 0; code < 1U << bits; code++) {
        uint32_t word = (uint32_t)draw(0, UINT32_MAX);
        kiln_write_code(from, &word, place, code);
        check(from, i % 2 ? KILN_F16 : KILN_BF16, word, place % pairs, place / pairs);
      }
    }
  }
}

static double stored(kiln_type from, uint32_t word, int j, int half) {
  return kiln_read_value(from, &word, j + half * 16 / kiln_type_bits(from));
}

static void check_widened(kiln_type from, kiln_type to, uint32_t word, int j, int half) {
  const uint32_t pair = kiln_widen_pair(from, to, word, j);
  const double got = kiln_read_value(to, &pair, half), wanted = stored(from, word, j, half);
  CHECK_THAT(got == wanted || (isnan(got) && isnan(wanted)), "%s to %s: %g, not %g",
             kiln_type_name(from), kiln_type_name(to), got, wanted);
}

TEST(widening_is_exact) {
  each_code(check_widened);
}

static void check_dequantized(kiln_type from, kiln_type to, uint32_t word, int j, int half) {
  const double value = stored(from, word, j, half);
  const float scale = (float)draw(500, 1000) / 1009;
  const double zeros[] = {0, value, value + 0x1p-6, value - 0.5, (double)draw(-3000, 3000) / 7};
  for (int i = 0; i < (kiln_type_is_integer(from) ? COUNT(zeros) : 1) && isfinite(value); i++) {
    const uint32_t pair = kiln_dequantize_pair(
        from, to, word, j, kiln_dequantizer_of(from, to, scale, (float)zeros[i]));
    const double got = kiln_read_value(to, &pair, half), wanted = (value - (float)zeros[i]) * scale;
    CHECK_THAT(fabs(got - wanted) <=
                   ldexp(3 * fabs(wanted), -kiln_type_digits(to)) + (to == KILN_F16) * 0x1p-25,
               "%s to %s: %g, not %g", kiln_type_name(from), kiln_type_name(to), got, wanted);
  }
}

TEST(a_weight_is_within_three_roundings) {
  each_code(check_dequantized);
}
