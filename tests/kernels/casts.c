/* Every pair of types in the table, on every instance that takes it. */
/* ctest: on=cpus,gpus labels=elementwise */
#include <math.h>
#include <stdlib.h>

#include "kiln/check/values.h"
#include "support/sweep.h"

enum { SIZE = 4096 };

/* A power of two, half an ulp of `to` more, and a little more or less: where rounding twice shows.
 */
static void write_near_tie(kiln_type from, kiln_type to, void *array, int64_t at) {
  const int digits = kiln_type_digits(from), tie = kiln_type_digits(to);
  const int top = kiln_type_is_float(from) ? digits - 1 : (int)draw(0, digits - 1);
  /* NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): every type has a digit */
  int64_t value = INT64_C(1) << top;
  value += top > tie && tie > 1 ? (2 * draw(0, 1) + 1) << (top - tie) : draw(0, 1);
  value = (value + draw(-1, 1)) * (draw(0, 1) ? 1 : -1);
  if (kiln_type_is_float(from))
    kiln_write_value(from, array, at, ldexp((double)value, (int)draw(-26, 65) - top));
  else
    kiln_write_integer(from, array, at, value);
}

static void fill(trial *on) {
  const kiln_type from = on->info->inputs[0]->type, to = on->info->outputs[0]->type;
  void *array = first_element(on->inputs[0], on->inputs[0]->before);
  const double edges[] = {0,       -0.0,          0.5,      -0.5,      1.5,
                          2.5,     255.5,         0x1p31,   -0x1p31,   0x1p63,
                          -0x1p63, 0x1p63 - 1024, INFINITY, -INFINITY, NAN};
  for (int64_t i = 0; i < SIZE; i++) {
    if (i < COUNT(edges))
      kiln_write_value(from, array, i, edges[i]);
    else if (i % 2)
      write_near_tie(from, to, array, i);
    else
      kiln_write_code(from, array, i,
                      kiln_type_bits(from) <= 8 ? (uint64_t)i / 2 : kiln_mix(0, (uint64_t)i));
  }
}

TEST(every_pair_rounds_once) {
  for (kiln_type from = 1; from <= KILN_TYPE_COUNT; from++) {
    for (kiln_type to = 1; to <= KILN_TYPE_COUNT; to++) {
      char *line = format_text("elementwise fn=copy x=%s:%d y=%s", kiln_type_name(from), SIZE,
                               kiln_type_name(to));
      CHECK(verify_line(line, fill, NULL) > 0);
      free(line);
    }
  }
}

static void fill_with_any_size(trial *on) {
  for (int t = 0; t < on->info->input_count; t++)
    for (int64_t i = 0; i < on->info->inputs[t]->elements; i++)
      kiln_write_integer(on->info->inputs[t]->type,
                         first_element(on->inputs[t], on->inputs[t]->before), i,
                         (int64_t)kiln_mix((uint64_t)t, (uint64_t)i) >> draw(0, 63));
}

TEST(integer_functions_are_exact) {
  const char *const lines[] = {
      "elementwise fn=add a=i64:999 b=i64:999",
      "elementwise fn=fma a=i64:999 b=i32:999 c=i64:999",
      "elementwise fn=axpby a=i64:999 b=u8:999 alpha=-3 beta=2147483647",
      "elementwise fn=relu_grad dy=i64:999 y=bool:999",
      "elementwise fn=sum_diff a=u8:999 b=i64:999 sum=i64 diff=bool",
      "elementwise fn=relu x=i64:37x41 perm=1,0",
  };
  for (int i = 0; i < COUNT(lines); i++)
    CHECK(verify_line(lines[i], fill_with_any_size, NULL) > 0);
}
