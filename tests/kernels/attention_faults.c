/* The verifier allows for the rounding of P, and must still catch a kernel that is wrong by one
 * key. These tests let a right kernel see a slightly different problem. */
/* ctest: builds=release on=cpu,gpu */
#include "kernels/patterns.h"

enum { KEYS = 2048 };

static kiln_string line_of(const char *direction, const char *type, const char *more) {
  return kiln_format("attention_%s q=%s:1x1x64x64 k=%s:1x1x%dx64 v=%s:1x1x%dx64 %s", direction,
                     type, type, KEYS, type, KEYS, more);
}

typedef struct fault {
  const char *settings, *settings_run;
  const char *input; /* whose element `at` is `value` during the run; may be NULL */
  int64_t at;
  double value;
} fault;

static void run_faultily(trial *on, const kiln_plan *plan, const fault *with) {
  const int input = with->input ? kiln_input_named(&on->host, with->input) : 0;
  const kiln_type type = on->info->inputs[input]->type;
  const size_t size = (size_t)kiln_type_size(type);
  char *element = (char *)on->args.inputs[input] + with->at * (int64_t)size;
  uint64_t right = 0, wrong = 0;
  CHECK_OK(kiln_download(on->device, &right, element, size));
  kiln_write_value(type, &wrong, 0, with->value);
  CHECK_OK(kiln_upload(on->device, element, with->input ? &wrong : &right, size));
  CHECK_SUCCEEDS(trial_run(on, plan));
  CHECK_OK(kiln_upload(on->device, element, &right, size));
}

static void check_caught(const char *direction, const char *type, const fault *with) {
  kiln_problem *problem = problem_of("%s", line_of(direction, type, with->settings).text),
               *other = problem_of("%s", line_of(direction, type, with->settings_run).text);
  kiln_plan *plan = NULL, *wrong = NULL;
  trial on;
  CHECK_OK(kiln_plan_best(test_device(), problem, NULL, &plan));
  CHECK_OK(kiln_plan_best(test_device(), other, NULL, &wrong));
  CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
  /* The CPU does not round P, and is judged here as if it did. */
  on.host.target = "sm_90a";
  const int input = with->input ? kiln_input_named(&on.host, with->input) : -1;
  if (input >= 0)
    set_input(&on, input, with->at, with->value + 1);
  CHECK_SUCCEEDS(trial_run(&on, plan));
  CHECK_SUCCEEDS(verify(&on));
  run_faultily(&on, wrong, with);
  CHECK_EQUAL(verify(&on), FAILED);
  /* In the first output, and not just in lse, which is far more exact. */
  CHECK_MENTIONS(last_failure(), *direction == 'f' ? "o[0,0," : "dq[0,0,");
  trial_destroy(&on);
  kiln_plan_destroy(wrong);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(other);
  kiln_problem_destroy(problem);
}

static void check_always_caught(fault with) {
  for (int i = 0; i < 4; i++)
    check_caught(i % 2 ? "bwd" : "fwd", i / 2 ? "f16" : "bf16", &with);
}

TEST(one_dropped_key) {
  check_always_caught((fault){"seqlens_k=i32", "seqlens_k=i32", "seqlens_k", 0, KEYS / 2 - 1});
}

TEST(one_wrongly_masked_column) {
  check_always_caught((fault){"mask=bool:2048", "mask=bool:2048", "mask", 777, 0});
}

TEST(a_diagonal_that_is_one_key_late) {
  check_always_caught((fault){.settings = "window=-1,0", .settings_run = "window=-1,1"});
}
