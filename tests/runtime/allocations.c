/* Fails each of the library's allocations in turn, and counts them. It replaces malloc, as
 * sanitizers do, so it is not in the checked build. */
/* ctest: builds=release needs=cpu links=kiln_pack_same_tile */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>

#include "runtime/tuned.h"

#define SCALE "elementwise fn=scale x=f32:64x96"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *memory);

static long until_failure = -1, live;

static bool fails(void) {
  if (until_failure-- != 0)
    return false;
  errno = ENOMEM;
  return true;
}

static void *counted(void *memory) {
  live += memory != NULL;
  return memory;
}

void *malloc(size_t size) {
  return fails() ? NULL : counted(__libc_malloc(size));
}

void *calloc(size_t count, size_t size) {
  return fails() ? NULL : counted(__libc_calloc(count, size));
}

void *realloc(void *memory, size_t size) {
  if (!memory)
    return malloc(size);
  return fails() ? NULL : __libc_realloc(memory, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
  return fails() ? NULL : counted(__libc_memalign(alignment, size));
}

int posix_memalign(void **memory, size_t alignment, size_t size) {
  *memory = aligned_alloc(alignment, size);
  return *memory ? 0 : ENOMEM;
}

void free(void *memory) {
  live -= memory != NULL;
  __libc_free(memory);
}

/* `attempt` frees all that it allocates, and `check` may allocate. */
static void fail_each(kiln_status (*attempt)(void), void (*check)(kiln_status)) {
  check(attempt());
  long failures = 0;
  for (bool reached = true; reached; failures++) {
    const long before = live;
    until_failure = failures;
    const kiln_status status = attempt();
    reached = until_failure < 0;
    until_failure = -1;
    CHECK_THAT(status == KILN_OK || status == KILN_OUT_OF_MEMORY, "%s", kiln_last_error());
    CHECK_THAT(live == before, "failing allocation %ld leaks", failures);
    check(status);
  }
  CHECK(failures > 10);
}

static kiln_status add_and_merge(void) {
  kiln_tuning *tuning = NULL;
  const kiln_record record = record_for(test_device(), SCALE, "added", 1);
  kiln_status status = kiln_tuning_open("file", false, &tuning);
  status = status == KILN_OK ? kiln_tuning_add(tuning, &record, 1) : status;
  status = status == KILN_OK ? kiln_tuning_merge(tuning, "shard") : status;
  kiln_tuning_close(tuning);
  return status;
}

static void check_file(kiln_status status) {
  CHECK(count_records("file") >= (status == KILN_OK ? 3 : 1));
  CHECK_MENTIONS(file_text("file"), "\"old\"");
  CHECK(remove("file") == 0);
  add_record("file", record_for(test_device(), SCALE, "old", 1));
}

TEST(writing_survives) {
  enter_folder();
  add_record("file", record_for(test_device(), SCALE, "old", 1));
  add_record("shard", record_for(test_device(), SCALE, "merged", 1));
  fail_each(add_and_merge, check_file);
}

static kiln_choice chosen;

static kiln_status open_and_plan(void) {
  kiln_device *device = NULL;
  kiln_problem *problem = NULL;
  kiln_plan *plan = NULL;
  kiln_status status = kiln_device_open("cpu", &device);
  status = status == KILN_OK ? kiln_problem_parse("elementwise fn=relu x=f32:4", &problem) : status;
  if (status == KILN_OK)
    status = kiln_plan_best(device, problem, &(kiln_options){.time_top = 1}, &plan);
  if (status == KILN_OK)
    chosen = *kiln_plan_describe(plan)->choice;
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
  kiln_device_close(device);
  return status;
}

static void check_chosen(kiln_status status) {
  if (status == KILN_OK && chosen.layer != KILN_LAYER_TIMING)
    CHECK_MENTIONS(chosen.note, "nothing was timed");
}

TEST(choosing_survives) {
  enter_folder();
  add_record("file", record_for(test_device(), SCALE, "gone", 1));
  CHECK(setenv("KILN_TUNING", "file", 1) == 0);
  fail_each(open_and_plan, check_chosen);
}

static kiln_status plan_and_time(kiln_device *device, const char *line) {
  enum { TENSOR_BYTES = 8192 };
  static _Alignas(KILN_ALIGNMENT) char memory[KILN_MAX_INPUTS + KILN_MAX_OUTPUTS][TENSOR_BYTES];
  kiln_args args = {0};
  kiln_problem *problem = NULL;
  kiln_plan *plan = NULL;
  void *workspace = NULL;
  double microseconds = 0;
  kiln_status status = kiln_problem_parse(line, &problem);
  const kiln_problem_info *info = kiln_problem_describe(problem);
  for (int t = 0; info && t < info->input_count + info->output_count; t++) {
    const int o = t - info->input_count;
    const kiln_operand *tensor = o < 0 ? info->inputs[t] : info->outputs[o];
    CHECK(kiln_type_bytes(tensor->type, tensor->span) <= TENSOR_BYTES);
    char *first = memory[tensor->same_as < 0 ? t : tensor->same_as];
    kiln_problem_sample(problem, t, 0, first);
    if (o < 0)
      args.inputs[t] = first;
    else
      args.outputs[o] = first;
  }
  status = status == KILN_OK ? kiln_plan_best(device, problem, NULL, &plan) : status;
  if (status == KILN_OK)
    status = kiln_alloc(device, kiln_plan_describe(plan)->workspace_bytes, &workspace);
  status = status == KILN_OK ? kiln_time(plan, &args, 1, workspace, 1, 3, &microseconds) : status;
  kiln_free(device, workspace);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
  return status;
}

static kiln_status time_every_op(void) {
  kiln_device *device = NULL;
  kiln_status status = kiln_device_open("cpu", &device);
  for (size_t op = 0; kiln_op_at(op); op++)
    for (const char *const *line = kiln_op_at(op)->examples; *line && status == KILN_OK; line++)
      status = plan_and_time(device, *line);
  kiln_device_close(device);
  return status;
}

static void check_cause(kiln_status status) {
  CHECK(status == KILN_OK || strstr(kiln_last_error(), "memory") ||
        strstr(kiln_last_error(), "cannot allocate"));
}

TEST(every_op_survives) {
  fail_each(time_every_op, check_cause);
}

TEST(loading_a_pack_survives) {
  /* The loader's own allocations are not Kiln's to answer for. */
  CHECK(dlopen(SAME_TILE_PACK, RTLD_NOW));
  const kiln_instance *first = kiln_instance_at("cpu", 0);
  long failures = 0;
  for (kiln_status status = KILN_OUT_OF_MEMORY; status != KILN_OK; failures++) {
    const long before = live;
    until_failure = failures;
    status = kiln_pack_load(SAME_TILE_PACK);
    until_failure = -1;
    CHECK_THAT(status == KILN_OK || (status == KILN_OUT_OF_MEMORY && live == before &&
                                     kiln_instance_at("cpu", 0) == first),
               "%s", kiln_last_error());
  }
  CHECK(failures > 5);
}

static void ask(long first, long end) {
  for (long i = first; i < end; i++) {
    kiln_problem *problem = problem_of("elementwise fn=relu x=f64:%ld", 1000000 + i);
    kiln_plan *plan = NULL;
    CHECK_OK(kiln_plan_best(test_device(), problem, NULL, &plan));
    kiln_plan_destroy(plan);
    kiln_problem_destroy(problem);
  }
}

TEST(a_million_queries_keep_no_more_than_the_first_tenth) {
  ask(0, 100000);
  const long blocks = live;
  const size_t bytes = mallinfo2().uordblks;
  ask(100000, 1000000);
  CHECK_EQUAL(live, blocks);
  CHECK(mallinfo2().uordblks <= bytes + bytes / 10);
}

static size_t bytes_held_by(const char *line) {
  enum { COPIES = 64 };
  kiln_problem *problems[COPIES];
  const size_t before = mallinfo2().uordblks;
  for (int i = 0; i < COPIES; i++)
    problems[i] = problem_of("%s", line);
  const size_t held = mallinfo2().uordblks - before;
  for (int i = 0; i < COPIES; i++)
    kiln_problem_destroy(problems[i]);
  return held / COPIES;
}

TEST(a_problem_holds_only_what_it_needs) {
  CHECK(bytes_held_by(SCALE) < 3072);
  CHECK(bytes_held_by("gemm a=f16:4096x4096 b=f16:4096x4096") < 3072);
  CHECK(bytes_held_by("conv_fwd x=f16:32x64x56x56 w=f16:64x64x3x3 pad=1") < 3072);
}

TEST(a_plan_holds_under_3_kb_for_each_pass) {
  enum { PLANS = 64 };
  for (size_t t = 0; kiln_target_at(t); t++) {
    kiln_device *device = NULL;
    CHECK_OK(kiln_device_open_target(kiln_target_at(t), &device));
    for (int op = 0; op < op_count(); op++) {
      kiln_problem *problem = problem_of("%s", example_of(op));
      kiln_candidate ranked[512];
      size_t count = 0;
      CHECK_OK(kiln_rank(device, problem, NULL, ranked, COUNT(ranked), &count));
      for (const kiln_candidate *each = ranked; each < ranked + count; each++) {
        const char *name = kiln_instance_describe(each->instance)->name;
        kiln_plan *plans[PLANS];
        const double before = (double)mallinfo2().uordblks;
        for (int i = 0; i < PLANS; i++)
          CHECK_OK(kiln_plan_named(device, problem, NULL, name, &plans[i]));
        const double bytes = ((double)mallinfo2().uordblks - before) / PLANS;
        CHECK_THAT(bytes < 3072 * each->pass_count, "%s: %.0f bytes", name, bytes);
        for (int i = 0; i < PLANS; i++)
          kiln_plan_destroy(plans[i]);
      }
      kiln_problem_destroy(problem);
    }
    kiln_device_close(device);
  }
}

static kiln_status plan_a_chain(void) {
  kiln_device *device = NULL;
  kiln_problem *problem = NULL;
  kiln_plan *plan = NULL;
  const char *line = "gemm a=f16:512x512 b=f32:512x512 epilogue=scale";
  kiln_status status = kiln_device_open("cpu", &device);
  status = status == KILN_OK ? kiln_problem_parse(line, &problem) : status;
  status = status == KILN_OK ? kiln_plan_best(device, problem, NULL, &plan) : status;
  CHECK(status != KILN_OK || kiln_plan_describe(plan)->pass_count > 1);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
  kiln_device_close(device);
  return status;
}

TEST(chaining_survives) {
  fail_each(plan_a_chain, check_cause);
}
