/* What the self-test offers each instance. */
#include "kiln/check.h"

/* Rows that end just before, at and just after the edges of the instance's vector and tile. */
static void make_rows(kiln_suite *to) {
  const kiln_string type = kiln_parameter(&to->of, "type", 0);
  const int vector = (int)kiln_parameter_number(&to->of, "vector", 0, 8);
  const int tile = vector * (int)kiln_parameter_number(&to->of, "block", 0, 8);
  const int lengths[] = {1, vector - 1, vector + 1, tile - 1, tile, tile + 1, 2 * tile + 3, 1031};
  for (int i = 0; i < KILN_COUNT(lengths); i++) {
    const int pitch = (lengths[i] / 8 + 1) * 8;
    const kiln_string rows = kiln_format("%s:2x%d:%d,1", type.text, lengths[i], pitch);
    kiln_offer(to, "cumsum x=%s y=%s", rows.text, i % 3 ? rows.text : "same:x");
  }
  kiln_offer(to, "cumsum x=%s:3x2x16@1,0,2 y=%s:3x2x16", type.text, type.text);
  /* It must refuse these, or else get them right. */
  kiln_offer(to, "cumsum x=%s:3x17+1", type.text);
  kiln_offer(to, "cumsum x=%s:3x17", type.text);
  kiln_offer(to, "cumsum x=%s:16x8 axis=0", type.text);
}

static void make_any(kiln_suite *to) {
  static const char *const types[] = {"f64", "f32", "f16", "bf16"};
  for (int round = 0; round < 12; round++) {
    const int rank = (int)kiln_draw(to, 1, 4), axis = (int)kiln_draw(to, 0, rank - 1);
    int64_t shape[KILN_MAX_RANK], order[KILN_MAX_RANK];
    for (int i = 0; i < rank; i++)
      shape[i] = kiln_draw(to, 1, i == axis ? 600 : 3);
    kiln_random_permutation(&to->random, rank, order);
    const kiln_string sizes = kiln_join(shape, rank, 'x');
    kiln_offer(to, "cumsum x=%s:%s@%s y=%s:%s axis=%d", types[round % 4], sizes.text,
               kiln_join(order, rank, ',').text, types[round / 3], sizes.text, axis);
  }
  kiln_offer(to, "cumsum x=f32:0x5");
  kiln_offer(to, "cumsum x=f32:5x0");
}

static const kiln_maker makers[] = {
    {"block", make_rows, 9}, {"cpu_simd", make_rows, 11}, {NULL, make_any, 1}};

const kiln_problems cumsum_problems = {.makers = makers};
