/* Pools on chosen data, by every instance that supports each problem. */
#include "kernels/patterns.h"

/* One channel, and then eight that are contiguous. */
#define EACH_LAYOUT(channels) for (int channels = 1; (channels) <= 8; (channels) *= 8)

TEST(a_window_may_overhang) {
  EACH_LAYOUT (c) {
    const char *settings = "kind=avg window=3 stride=2 ceil=yes count_pad=yes";
    CHECK_VALUES(kiln_format("pool_fwd x=f32:1x%dx6@0,2,1 %s", c, settings).text, 0,
                 {"x", {{1, c}, {2, c}, {3, c}, {4, c}, {5, c}, {6, c}}},
                 {"y", {{2, c}, {4, c}, {5.5, c}}});
    CHECK_VALUES(kiln_format("pool_bwd dx=f32:1x%dx6@0,2,1 %s", c, settings).text, 1e-7,
                 {"dy", {{1, 1}}},
                 {"dx", {{1. / 3, 2 * c}, {2. / 3, c}, {1. / 3, c}, {5. / 6, c}, {0.5, c}}});
  }
}

TEST(a_window_wholly_outside_is_dropped) {
  kiln_problem *problem = problem_of("pool_fwd x=f32:1x1x4 kind=max window=1 stride=2 ceil=yes");
  CHECK_EQUAL(kiln_problem_describe(problem)->outputs[0]->elements, 2);
  CHECK_VALUES(kiln_problem_describe(problem)->line, 0, {"x", {{1, 1}, {2, 1}, {3, 1}, {4, 1}}},
               {"y", {{1, 1}, {3, 1}}});
  kiln_problem_destroy(problem);
}

TEST(every_window_that_starts_past_the_input_is_dropped) {
  kiln_problem *problem = problem_of("pool_fwd x=f32:1x1x4 kind=avg window=1 pad_hi=3 ceil=yes");
  CHECK_EQUAL(kiln_problem_describe(problem)->outputs[0]->elements, 4);
  kiln_problem_destroy(problem);
}

TEST(padding_counts_only_if_asked) {
  const pattern x = {"x", {{6, 1}}};
  CHECK_VALUES("pool_fwd x=f32:1x1x3 kind=avg window=3 stride=1 pad=1", 0, x, {"y", {{6, 1}}});
  CHECK_VALUES("pool_fwd x=f32:1x1x3 kind=avg window=3 stride=1 pad=1 count_pad=yes", 0, x,
               {"y", {{4, 1}, {6, 1}, {4, 1}}});
  CHECK_VALUES("pool_fwd x=f32:1x1x2 kind=avg window=2 pad_lo=2", 0, x, {"y", {{0, 1}, {6, 1}}});
  CHECK_VALUES("pool_fwd x=i8:1x1x3 kind=max window=3 stride=1 pad=1", 0, {"x", {{-128, 1}}},
               {"y", {{-128, 1}}});
}

TEST(the_first_maximum_wins_and_the_last_nan) {
  EACH_LAYOUT (c) {
    const kiln_string line = kiln_format(
                          "pool_fwd x=f32:1x%dx2x5@0,2,3,1 kind=max window=3,5 pad_lo=1,0", c),
                      indexed = kiln_format("%s indices=i64", line.text);
    CHECK_VALUES(indexed.text, 0, {"x", {{0, 4 * c}, {7, 6 * c}}}, {"y", {{7, 1}}},
                 {"indices", {{4, 1}}});
    CHECK_VALUES(indexed.text, 0, {"x", {{-INFINITY, 1}}}, {"y", {{-INFINITY, 1}}},
                 {"indices", {{0, 1}}});
    const pattern spoilt = {"x", {{9, 4 * c}, {NAN, 2 * c}, {INFINITY, 4 * c}}};
    CHECK_VALUES(indexed.text, 0, spoilt, {"y", {{NAN, 1}}}, {"indices", {{5, 1}}});
    CHECK_VALUES(line.text, 0, spoilt, {"y", {{NAN, 1}}});
  }
}

/* The second is in the image, and the third has the low bits of one that is in its window. */
TEST(an_index_outside_its_window_gives_nothing) {
  EACH_LAYOUT (c)
    CHECK_VALUES(kiln_format("pool_bwd dx=f32:1x%dx8@0,2,1 kind=max window=2", c).text, 0,
                 {"dy", {{1, 1}}}, {"indices", {{-1, c}, {1, c}, {0x1p32 + 4, c}, {7, c}}},
                 {"dx", {{0, 7 * c}, {1, c}}});
}
