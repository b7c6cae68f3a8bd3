/* Problem lines and descriptions: what they mean, and how bad ones are refused. */
#include "kiln/check/strings.h"
#include "kiln/ops/elementwise.h"
#include "problem/problem.h"
#include "support/sweep.h"

static void check_line(const char *line, const char *canonical) {
  kiln_problem *problem = problem_of("elementwise %s", line),
               *again = problem_of("%s", kiln_problem_describe(problem)->line);
  CHECK_TEXT(kiln_problem_describe(problem)->line + strlen("elementwise "), canonical);
  CHECK_TEXT(kiln_problem_describe(again)->line, kiln_problem_describe(problem)->line);
  kiln_problem_destroy(problem);
  kiln_problem_destroy(again);
}

TEST(outputs_are_inferred) {
  check_line("fn=relu x=f16:2x3x4x5@0,2,3,1",
             "fn=relu x=f16:2x3x4x5@0,2,3,1 y=f16:2x3x4x5@0,2,3,1");
  check_line("fn=relu x=f32:4x3:1,8+2", "fn=relu x=f32:4x3:1,8+2 y=f32:4x3@1,0");
  check_line("fn=scale x=f32:2x3x4@2,1,0 perm=1,2,0",
             "fn=scale x=f32:2x3x4@2,1,0 y=f32:3x4x2 perm=1,2,0 alpha=1");
  check_line("fn=add a=f32:3x1 b=f16:2x3x4@2,1,0",
             "fn=add a=f32:3x1 b=f16:2x3x4@2,1,0 y=f32:2x3x4");
  check_line("fn=copy x=f32:scalar y=bf16", "fn=copy x=f32:scalar y=bf16:scalar");
  check_line("fn=sum_diff a=i8:0x3 b=i8:3 sum=same:a",
             "fn=sum_diff a=i8:0x3 b=i8:3 sum=same:a diff=i8:0x3");
}

TEST(spacing_case_and_comments_do_not_matter) {
  check_line("\talpha=1e-1  x=FP16:2X3 fn=scale # a note\r\n",
             "fn=scale x=f16:2x3 y=f16:2x3 alpha=0.1");
}

TEST(bad_lines_name_the_cause) {
  const char *const cases[][2] = {
      {"", "the problem is empty"},
      {"elementwize fn=copy", "unknown op \"elementwize\""},
      {"elementwise x=f32:3", "fn is missing"},
      {"elementwise fn=rely x=f32:3", "fn=rely: unknown function"},
      {"elementwise fn=add a=f32:3", "the input b is missing"},
      {"elementwise fn=copy x=f32:3 z=1", "unknown key \"z\""},
      {"elementwise fn=copy x=f32:3 x=f32:4", "the key is repeated"},
      {"elementwise fn=copy x", "\"x\" is not key=value"},
      {"elementwise fn=copy x=f33:3", "unknown type \"f33\""},
      {"elementwise fn=copy x=3x4", "starts with its type"},
      {"elementwise fn=copy x=f32:3x", "expected a size"},
      {"elementwise fn=copy x=f32:3x-4", "cannot be negative"},
      {"elementwise fn=copy x=f32:3x4:-4,1", "a stride cannot be negative"},
      {"elementwise fn=copy x=f32:3x4:1", "1 strides for 2 axes"},
      {"elementwise fn=copy x=f32:3x4@0,0", "each of the 2 axes once"},
      {"elementwise fn=copy x=f32:1x1x1x1x1x1x1x1x1", "limit of 8 axes"},
      {"elementwise fn=copy x=f32:99999999999999999999", "overflows 64 bits"},
      {"elementwise fn=copy x=f32:4294967296x4294967296", "x is too large"},
      {"elementwise fn=copy x=f32:3:9223372036854775807", "x is too large"},
      {"elementwise fn=add a=f32:1073741824x1 b=f32:1073741824", "y is too large"},
      {"elementwise fn=copy x=f32:3x4 perm=0,2", "perm=0,2 must name each"},
      {"elementwise fn=scale x=f32:3 alpha=1,5", "alpha=1,5: expected a number"},
      {"elementwise fn=add a=f32:3x4 b=f32:5", "4 against 5"},
      {"elementwise fn=copy x=f32:3x4 y=f32:4x3", "y has the shape 4x3, but the inputs give 3x4"},
      {"elementwise fn=copy x=f32:3x4 y=f32:3x4:2,1", "y overlaps itself"},
      {"elementwise fn=copy x=f32:4x4 y=same:x perm=1,0", "y overlaps x"},
      {"elementwise fn=copy x=f32:4 y=same:w", "same:w"},
  };
  for (int i = 0; i < COUNT(cases); i++) {
    kiln_problem *problem = NULL;
    CHECK_FAILS(kiln_problem_parse(cases[i][0], &problem), KILN_INVALID, cases[i][1]);
    CHECK(!problem);
  }
}

static void check_form(const char *line, const char *shape, const char *first_strides) {
  kiln_problem *problem = problem_of("elementwise %s", line);
  const kiln_elementwise_form *form = (const kiln_elementwise_form *)problem->form;
  CHECK_TEXT(kiln_join(form->shape, form->rank, 'x').text, shape);
  CHECK_TEXT(kiln_join(form->tensor[0].strides, form->rank, ',').text, first_strides);
  kiln_problem_destroy(problem);
}

TEST(axes_are_dropped_sorted_and_merged) {
  check_form("fn=relu x=f32:2x1x3x4@0,3,1,2", "24", "1");
  check_form("fn=copy x=f32:2x3x4x5 perm=0,2,3,1", "3x20x2", "20,1,60");
  check_form("fn=add a=f32:3x1x1 b=f32:2x3x4x5", "20x3x2", "0,1,0");
}

TEST(a_description_is_its_line) {
  const int64_t shape[] = {2, 3}, strides[] = {4, 1};
  kiln_elementwise desc = {
      .fn = "axpby",
      .inputs = {{.type = KILN_F16, .rank = 2, .shape = shape, .strides = strides, .offset = 1},
                 {.type = KILN_F32, .rank = 1, .shape = shape + 1}},
      .outputs = {{.type = KILN_BF16}},
      .scalars = (const double[]){2, 0.5},
      .perm = (const int32_t[]){1, 0}};
  kiln_problem *problem = NULL;
  CHECK_OK(kiln_problem_elementwise(&desc, &problem));
  CHECK_TEXT(kiln_problem_describe(problem)->line,
             "elementwise fn=axpby a=f16:2x3:4,1+1 b=f32:3 y=bf16:3x2 perm=1,0 alpha=2 beta=0.5");
  kiln_problem_destroy(problem);
  desc.fn = "copy";
  CHECK_FAILS(kiln_problem_elementwise(&desc, &problem), KILN_INVALID,
              "inputs[1] is set, but copy has only 1");
  desc.reserved[3] = 1;
  CHECK_FAILS(kiln_problem_elementwise(&desc, &problem), KILN_INVALID, "reserved is not zero");
  CHECK_FAILS(kiln_problem_elementwise(NULL, &problem), KILN_INVALID, "desc is NULL");
}
