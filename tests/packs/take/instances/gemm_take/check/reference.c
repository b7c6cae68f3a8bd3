#include "kiln/check.h"

static kiln_range expect(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord) {
  (void)prepared, (void)output;
  return kiln_exactly(kiln_input_value(on, 0, (int64_t)kiln_input_value(on, 1, coord[0])));
}

static void make(kiln_suite *to) {
  kiln_offer(to, "gemm_take x=f32:%d indices=i64:100", (int)kiln_draw(to, 1, 9));
}

const kiln_reference gemm_take_reference = {.expect = expect};
const kiln_problems gemm_take_problems = {.makers = (const kiln_maker[]){{NULL, make, 1}}};
