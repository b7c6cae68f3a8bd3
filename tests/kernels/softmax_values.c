/* Softmax and cross-entropy on chosen data, by every instance that supports each problem. */
#include <float.h>

#include "kernels/patterns.h"

static const char *const types[] = {"f32", "bf16", "f64"};

TEST(a_masked_stretch_comes_before_the_first_finite_value) {
  for (int t = 0; t < COUNT(types); t++)
    CHECK_VALUES(kiln_format("softmax_fwd x=%s:4096", types[t]).text, 0,
                 {"x", {{-INFINITY, 4000}, {0, 2}, {-INFINITY, 94}}},
                 {"y", {{0, 4000}, {0.5, 2}, {0, 94}}});
  CHECK_VALUES("softmax_fwd x=f32:300x8 reduce=0", 0, {"x", {{-INFINITY, 298 * 8}, {3, 16}}},
               {"y", {{0, 298 * 8}, {0.5, 16}}});
}

TEST(a_row_with_nothing_kept_is_nan) {
  for (int length = 63; length <= 65; length++) {
    CHECK_VALUES(kiln_format("softmax_fwd x=f32:2x%d", length).text, 1e-8,
                 {"x", {{-INFINITY, length}, {5, length}}},
                 {"y", {{NAN, length}, {1.0 / length, length}}});
    CHECK_VALUES(kiln_format("softmax_fwd x=f16:2x%d mask=bool:%d log=yes", length, length).text, 0,
                 {"mask", {{0, 1}}}, {"y", {{NAN, 1}}});
  }
}

TEST(a_bool_mask_hides_even_a_nan) {
  CHECK_VALUES("softmax_fwd x=f32:2x16 mask=bool:16", 0, {"x", {{NAN, 8}, {1, 8}}},
               {"mask", {{0, 8}, {1, 8}}}, {"y", {{0, 8}, {0.125, 8}}});
}

TEST(a_nan_or_an_infinity_spoils_its_own_row_alone) {
  CHECK_VALUES("softmax_fwd x=f32:3x64", 0, {"x", {{0, 63}, {INFINITY, 1}, {NAN, 1}, {0, 127}}},
               {"y", {{NAN, 128}, {1.0 / 64, 64}}});
}

TEST(the_largest_logits_do_not_overflow) {
  CHECK_VALUES("softmax_fwd x=f32:2x64", 0, {"x", {{-FLT_MAX, 96}, {FLT_MAX, 32}}},
               {"y", {{1.0 / 64, 64}, {0, 32}, {1.0 / 32, 32}}});
  /* The scale's rounding must be the same in each pass. */
  CHECK_VALUES("softmax_fwd x=f32:2x64 scale=0.3", 0, {"x", {{1e12, 1}}}, {"y", {{1.0 / 64, 1}}});
}

TEST(an_ignored_target_gives_zero_and_a_wrong_one_nan) {
  const pattern targets = {"target", {{-100, 1}, {16, 1}, {-1, 1}, {0x1p40, 1}, {15, 1}}};
  CHECK_VALUES("cross_entropy_fwd x=f32:5x16", 1e-6, targets, {"x", {{NAN, 16}, {2, 64}}},
               {"loss", {{0, 1}, {NAN, 3}, {log(16), 1}}});
  CHECK_VALUES("cross_entropy_bwd x=f32:5x16", 1e-6, targets, {"x", {{NAN, 16}, {2, 64}}},
               {"lse", {{2 + log(16), 1}}}, {"dloss", {{16, 1}}},
               {"dx", {{0, 16}, {NAN, 48}, {1, 15}, {-15, 1}}});
}

TEST(a_class_that_cannot_be_counts_only_with_smoothing) {
  const pattern x = {"x", {{-INFINITY, 8}, {0, 8}}}, target = {"target", {{9, 1}}};
  CHECK_VALUES("cross_entropy_fwd x=f32:2x16", 1e-6, x, target, {"loss", {{log(8), 1}}});
  CHECK_VALUES("cross_entropy_fwd x=f32:2x16 smoothing=0.1", 0, x, target,
               {"loss", {{INFINITY, 1}}});
}

TEST(smoothing_spreads_the_target) {
  const pattern x = {"x", {{0, 3}, {log(5), 1}}}, target = {"target", {{3, 1}}};
  CHECK_VALUES("cross_entropy_fwd x=f32:2x4 smoothing=0.5", 1e-6, x, target,
               {"loss", {{log(8) - 0.625 * log(5), 1}}}, {"lse", {{log(8), 1}}});
  CHECK_VALUES("cross_entropy_bwd x=f32:2x4 smoothing=0.25", 1e-6, x, target,
               {"lse", {{log(8), 1}}}, {"dloss", {{16, 1}}}, {"dx", {{1, 3}, {-3, 1}}});
}
