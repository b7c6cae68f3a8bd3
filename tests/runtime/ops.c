/* What holds for every op, and the ways in that name none. */
#include <stdlib.h>

#include "support/sweep.h"

static void each_example(void (*check)(const kiln_op_info *, const char *)) {
  CHECK(kiln_op_at(0));
  for (size_t op = 0; kiln_op_at(op); op++) {
    CHECK(kiln_op_at(op)->examples[0]);
    for (const char *const *line = kiln_op_at(op)->examples; *line; line++)
      check(kiln_op_at(op), *line);
  }
}

static void check_line(const kiln_op_info *op, const char *line) {
  kiln_problem *problem = problem_of("%s", line);
  const kiln_problem_info *info = kiln_problem_describe(problem);
  CHECK_TEXT(info->op, op->name);
  check_printed(line, info->line);
  kiln_problem_destroy(problem);
  check_plans_everywhere(line);
  verify_line(line, NULL, NULL);
}

TEST(each_example_prints_plans_and_verifies) {
  each_example(check_line);
}

TEST(each_op_has_a_general_instance_on_each_target) {
  for (size_t t = 0; kiln_target_at(t); t++) {
    for (size_t op = 0; kiln_op_at(op); op++) {
      bool found = false;
      for (size_t i = 0; kiln_instance_at(kiln_target_at(t), i); i++) {
        const kiln_instance_info *info = &kiln_instance_at(kiln_target_at(t), i)->info;
        found |= info->general && strcmp(info->op, kiln_op_at(op)->name) == 0;
      }
      CHECK_THAT(found, "%s has none for %s", kiln_target_at(t), kiln_op_at(op)->name);
    }
  }
}

static const kiln_operand *tensor_named(const kiln_problem_info *info, const char *name) {
  for (int t = 0; t < info->input_count + info->output_count; t++) {
    const int o = t - info->input_count;
    const kiln_operand *tensor = o < 0 ? info->inputs[t] : info->outputs[o];
    if (strcmp(tensor->name, name) == 0)
      return tensor;
  }
  return NULL;
}

/* Gives the printed line's tensors as descriptions, its scalars as numbers, and the rest as text.
 */
static void check_created(const kiln_op_info *op, const char *line) {
  kiln_problem *parsed = problem_of("%s", line), *created = NULL;
  const kiln_problem_info *info = kiln_problem_describe(parsed);
  char *text = format_text("%s", info->line), *rest = NULL;
  kiln_key keys[48] = {0}, *key = keys;
  kiln_tensor_desc tensors[COUNT(keys)];
  strtok_r(text, " ", &rest);
  for (; (key->name = strtok_r(NULL, "=", &rest)); key++) {
    key->text = strtok_r(NULL, " ", &rest);
    const kiln_operand *tensor = tensor_named(info, key->name);
    if (tensor) {
      tensors[key - keys] = (kiln_tensor_desc){
          .type = tensor->type,
          .rank = tensor->rank,
          .shape = tensor->shape,
          .strides = tensor->strides,
          .offset = tensor->offset,
          .same_as = tensor->same_as < 0 ? NULL : info->inputs[tensor->same_as]->name};
      *key = (kiln_key){key->name, .tensor = &tensors[key - keys]};
    }
    for (int i = 0; i < info->scalar_count; i++)
      if (strcmp(info->scalar_names[i], key->name) == 0)
        *key = (kiln_key){key->name, .number = info->scalars[i]};
  }
  CHECK_OK(kiln_problem_create(op->name, keys, &created));
  free(text);
  CHECK_TEXT(kiln_problem_describe(created)->line, info->line);
  kiln_problem_destroy(created);
  kiln_problem_destroy(parsed);
}

TEST(keys_give_the_problem_that_a_line_does) {
  each_example(check_created);
}

static void check_refused(const char *op, kiln_key key, const char *cause) {
  const kiln_key keys[] = {{"a", .text = "f32:2x3"}, {"b", .text = "f32:3x2"}, key, {0}};
  kiln_problem *problem = NULL;
  CHECK_FAILS(kiln_problem_create(op, keys, &problem), KILN_INVALID, cause);
  CHECK(!problem);
}

TEST(a_wrong_key_is_named) {
  const kiln_tensor_desc tensor = {.type = KILN_F32};
  check_refused("gem", (kiln_key){0}, "unknown op \"gem\"");
  check_refused("gemm", (kiln_key){"alhpa", .number = 2}, "unknown key \"alhpa\"");
  check_refused("gemm", (kiln_key){"a", .tensor = &tensor}, "the key is repeated");
  check_refused("gemm", (kiln_key){"alpha", .tensor = &tensor},
                "alpha=a tensor: expected a number");
  check_refused("gemm", (kiln_key){"epilogue", .tensor = &tensor}, "expected a name");
  check_refused("gemm", (kiln_key){"store", .number = 1}, "store=1: expected one of: set");
  check_refused("gemm", (kiln_key){"c", .number = 2}, "c=2: expected a tensor");
  check_refused("gemm", (kiln_key){"c", .text = ""}, "the value is missing");
  check_refused("gemm", (kiln_key){"c", .tensor = &tensor, .text = "f32"}, "give one of");
  check_refused("gemm", (kiln_key){"c", .reserved = {1}}, "reserved is not zero");
}

TEST(names_bind_in_any_order) {
  kiln_problem *problem = problem_of("batchnorm_bwd x=f32:2x1 stats=saved");
  kiln_plan *plan = NULL;
  CHECK_OK(kiln_plan_best(test_device(), problem, &(kiln_options){.limit_workspace = true}, &plan));
  _Alignas(KILN_ALIGNMENT) float x[2] = {1, 5}, dy[2] = {1, 4}, dx[2], mean = 3, inv_std = 0.25F,
                                 scale = 2, dscale = 0, dbias = 0;
  const kiln_arg named[] = {
      {"dbias", .data = &dbias}, {"inv_std", .data = &inv_std}, {"dy", .data = dy},
      {"dx", .data = dx},        {"mean", .data = &mean},       {"scale", .data = &scale},
      {"x", .data = x},          {"dscale", .data = &dscale},   {0}};
  CHECK_OK(kiln_run_by_name(plan, named, NULL, NULL));
  CHECK_EQUAL(dbias, 5);
  CHECK_EQUAL(dscale, 1.5);
  CHECK_EQUAL(dx[0], -0.5625);
  CHECK_EQUAL(dx[1], 0.5625);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
}

TEST(what_is_left_out_follows_from_the_problem) {
  float a = 0, b = 0, c = 0;
  double scalars[KILN_MAX_SCALARS];
  kiln_args args;
  kiln_problem *problem = problem_of("gemm a=f32:1x1 b=same:a c=f32:1x1 d=same:c alpha=2 beta=3");
  CHECK_OK(kiln_args_by_name(
      problem, (kiln_arg[]){{"a", .data = &a}, {"c", .data = &c}, {"beta", .number = 0}, {0}},
      &args, scalars));
  CHECK(args.inputs[1] == &a && args.outputs[0] == &c);
  CHECK(args.scalars[0] == 2 && args.scalars[1] == 0);
  kiln_problem_destroy(problem);

  problem = problem_of("gemm a=f32:1x1 b=f32:1x1 store=atomic_add");
  kiln_arg named[] = {{"a", .data = &a}, {"b", .data = &b}, {"d", .data = &c}, {0}, {0}};
  CHECK_OK(kiln_args_by_name(problem, named, &args, scalars));
  CHECK(args.inputs[2] == &c && args.outputs[0] == &c);
  const struct {
    kiln_arg third;
    const char *cause;
  } wrong[] = {{{0}, "no data is given for d"},
               {{"c", .data = &c}, "no tensor or scalar \"c\" (it has: a, b, d, alpha, beta)"},
               {{"a", .data = &c}, "a is given twice"},
               {{"d", .number = 1}, "d is a tensor"},
               {{"alpha", .data = &c}, "alpha is a scalar"}};
  for (int i = 0; i < COUNT(wrong); i++) {
    named[2] = wrong[i].third;
    CHECK_FAILS(kiln_args_by_name(problem, named, &args, scalars), KILN_INVALID, wrong[i].cause);
  }
  kiln_problem_destroy(problem);
}
