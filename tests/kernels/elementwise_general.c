/* The general elementwise instance, on problems that fill its tiles and take each kind of access.
 */
#include "kiln/check/strings.h"
#include "support/sweep.h"

TEST(mixed_types_with_broadcasts) {
  verify_line("elementwise fn=add a=f32:8195 b=bf16:8195", NULL, NULL);
  verify_line("elementwise fn=add a=f32:37x260 b=f16:260 y=bf16", NULL, NULL);
  verify_line("elementwise fn=add a=f32:37x259 b=f16:259 y=bf16", NULL, NULL);
  verify_line("elementwise fn=add a=bf16:3x20x12x12 b=f32:20x1x1 y=i8", NULL, NULL);
  verify_line("elementwise fn=add a=u8:5x2000:4096,2 b=f16:5x1 y=f32:5x2000:2001,1+1", NULL, NULL);
  verify_line("elementwise fn=add a=f64:9x260 b=i32:9x1 y=f16", NULL, NULL);
  verify_line("elementwise fn=add a=i64:2051 b=bool:2051 y=i32", NULL, NULL);
}

TEST(transposes_that_change_the_type) {
  const char *const types[][2] = {{"f32", "bf16"}, {"u8", "f32"}, {"f64", "i8"}, {"i64", "i64"}};
  const char *const shapes[] = {"2x68x132", "2x67x131", "1x3x1500", "1x1500x3", "300x2x2"};
  for (int t = 0; t < COUNT(types); t++)
    for (int s = 0; s < COUNT(shapes); s++)
      verify_line(kiln_format("elementwise fn=copy x=%s:%s y=%s perm=0,2,1", types[t][0], shapes[s],
                              types[t][1])
                      .text,
                  NULL, NULL);
}

TEST(inputs_in_different_orders) {
  verify_line("elementwise fn=add a=f32:72x136 b=bf16:72x136@1,0", NULL, NULL);
  verify_line("elementwise fn=add a=f16:72x136@1,0 b=f32:72x136@1,0 y=bf16:72x136", NULL, NULL);
  verify_line("elementwise fn=add a=f16:2x6x5x4x9x8@4,0,5,2,1,3 b=f32:4x1x1 y=f32:2x6x5x4x9x8",
              NULL, NULL);
}

TEST(pointers_may_be_less_aligned_than_described) {
  enum { ELEMENTS = 5000 };
  static float x[ELEMENTS + 1];
  static int32_t y[ELEMENTS + 1];
  for (int i = 0; i <= ELEMENTS; i++)
    x[i] = (float)i;
  kiln_device *device = test_device();
  kiln_problem *problem = problem_of("elementwise fn=copy x=f32:%d y=i32", ELEMENTS);
  const bool on_cpu = kiln_device_describe(device)->level;
  kiln_plan *plan = NULL;
  CHECK_OK(kiln_plan_named(device, problem, NULL,
                           on_cpu ? "elementwise_cpu_general_copy" : "elementwise_general_copy",
                           &plan));
  char *from = NULL, *to = NULL;
  CHECK_OK(kiln_alloc(device, sizeof x, (void **)&from));
  CHECK_OK(kiln_alloc(device, sizeof y, (void **)&to));
  CHECK_OK(kiln_upload(device, from, x, sizeof x));
  CHECK_OK(kiln_fill(device, to, 0, sizeof y));
  const kiln_args args = {.inputs = {from + sizeof *x}, .outputs = {to + sizeof *y}};
  CHECK_OK(kiln_run(plan, &args, NULL, NULL));
  CHECK_OK(kiln_download(device, y, to, sizeof y));
  for (int i = 0; i <= ELEMENTS; i++)
    CHECK_EQUAL(y[i], i);
  kiln_free(device, from);
  kiln_free(device, to);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
}
