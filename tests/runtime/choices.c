/* The layers of a choice, and the cache of choices. */
/* ctest: on=cpu,gpu */
#include <pthread.h>

#include "device.h"
#include "runtime/tuned.h"

#define GEMM "gemm a=f32:64x96 b=f32:96x32"

static kiln_choice choose(kiln_device *device, const char *line, const kiln_options *options) {
  kiln_problem *problem = problem_of("%s", line);
  kiln_choice choice;
  CHECK_OK(kiln_choose(device, problem, options, &choice));
  kiln_problem_destroy(problem);
  return choice;
}

static const char *name_of(const kiln_instance *instance) {
  return kiln_instance_describe(instance)->name;
}

/* The model's first or last. */
static const char *ranked_name(const kiln_device *device, const char *line, bool last) {
  static kiln_candidate ranked[1024];
  size_t count = 0;
  kiln_problem *problem = problem_of("%s", line);
  CHECK_OK(kiln_rank(device, problem, NULL, ranked, COUNT(ranked), &count));
  CHECK(count > 0);
  kiln_problem_destroy(problem);
  return name_of(ranked[last ? count - 1 : 0].instance);
}

static void check_choice(kiln_choice choice, kiln_layer layer, const char *instance) {
  CHECK_EQUAL(choice.layer, layer);
  CHECK_TEXT(name_of(choice.instance), instance);
}

TEST(a_record_comes_before_the_model) {
  kiln_device *device = test_device();
  enter_folder();
  const char *first = ranked_name(device, GEMM, false), *last = ranked_name(device, GEMM, true);
  check_choice(choose(device, GEMM, NULL), KILN_LAYER_MODEL, first);
  add_record("file", record_for(device, GEMM, first, 2));
  add_record("file", record_for(device, GEMM " alpha=2", last, 1.5));
  CHECK_OK(kiln_device_use_tuning(device, "file"));
  check_choice(choose(device, GEMM " alpha=7", &(kiln_options){.time_top = 8}), KILN_LAYER_TUNING,
               last);
  CHECK_EQUAL(choose(device, GEMM "+1", NULL).layer, KILN_LAYER_MODEL);
  CHECK_FAILS(kiln_device_use_tuning(device, "none"), KILN_FILE_ERROR, "none: cannot read it");

  kiln_problem *problem = problem_of(GEMM);
  kiln_plan *best = NULL, *named = NULL;
  CHECK_OK(kiln_plan_best(device, problem, NULL, &best));
  CHECK_OK(kiln_plan_named(device, problem, NULL, first, &named));
  CHECK_TEXT(name_of(kiln_plan_describe(best)->instance), last);
  check_choice(*kiln_plan_describe(best)->choice, KILN_LAYER_TUNING, last);
  CHECK_EQUAL(kiln_plan_describe(best)->choice->time_us, 1.5);
  CHECK_TEXT(kiln_plan_describe(best)->choice->note, "");
  check_choice(*kiln_plan_describe(named)->choice, KILN_LAYER_NAMED, first);
  kiln_plan_destroy(best);
  kiln_plan_destroy(named);
  kiln_problem_destroy(problem);

  CHECK_OK(kiln_device_use_tuning(device, NULL));
  check_choice(choose(device, GEMM, NULL), KILN_LAYER_MODEL, first);
}

TEST(a_record_guides_nearby_sizes_and_says_so) {
  kiln_device *device = test_device();
  enter_folder();
  const char *tuned = "gemm a=f32:2x60x96 b=f32:2x96x32",
             *near = "gemm a=f32:2x59x96 b=f32:2x96x32";
  const char *last = ranked_name(device, tuned, true);
  add_record("file", record_for(device, "gemm a=f32:2x50x96 b=f32:2x96x32", "gone", 1));
  add_record("file", record_for(device, tuned, last, 8));
  CHECK_OK(kiln_device_use_tuning(device, "file"));
  const kiln_choice choice = choose(device, near, NULL);
  check_choice(choice, KILN_LAYER_MODEL, last);
  CHECK(choice.guide_line > 0 && choice.time_us > 7 && choice.time_us < 8.5);
  CHECK_MENTIONS(choice.note, "for a nearby size");
  CHECK_EQUAL(choose(device, tuned, NULL).guide_line, 0);
  CHECK_EQUAL(choose(device, near, &(kiln_options){.time_top = 2}).guide_line, 0);

  /* Too far, two sizes, another type, another order, and nearer to a record that does not fit. */
  static const char *const others[] = {
      "gemm a=f32:2x91x96 b=f32:2x96x32", "gemm a=f32:2x59x92 b=f32:2x92x32",
      "gemm a=f64:2x59x96 b=f64:2x96x32", "gemm a=f32:2x59x96@0,2,1 b=f32:2x96x32",
      "gemm a=f32:2x51x96 b=f32:2x96x32"};
  for (int i = 0; i < COUNT(others); i++) {
    check_choice(choose(device, others[i], NULL), KILN_LAYER_MODEL,
                 ranked_name(device, others[i], false));
    CHECK_TEXT(choose(device, others[i], NULL).note, "");
  }
  CHECK_OK(kiln_device_use_tuning(device, NULL));
}

TEST(records_that_do_not_fit_are_skipped_and_reported) {
  kiln_device *device = test_device();
  enter_folder();
  const char *unfit = ranked_name(device, "elementwise fn=relu x=f32:4", false);
  const char *last = ranked_name(device, GEMM, true);
  kiln_record foreign = record_for(device, GEMM, last, 1);
  foreign.model = "~ another";
  CHECK_FAILS(kiln_record_check(device, &foreign, NULL), KILN_UNSUPPORTED, "for another device");
  add_record("file", foreign);
  CHECK_OK(kiln_device_use_tuning(device, "file"));
  CHECK_MENTIONS(choose(device, GEMM, NULL).note, "file has no records for");

  add_record("file", record_for(device, GEMM, "gone", 1));
  add_record("file", record_for(device, GEMM, unfit, 2));
  CHECK_OK(kiln_device_use_tuning(device, "file"));
  for (int again = 0; again < 2; again++) {
    const kiln_choice choice = choose(device, GEMM, NULL);
    CHECK_EQUAL(choice.layer, KILN_LAYER_MODEL);
    CHECK_EQUAL(choice.skipped, 2);
    CHECK_MENTIONS(choice.note, ": skipped: ");
    CHECK_MENTIONS(choice.note, "no instance named \"gone\"");
  }
  add_record("file", record_for(device, GEMM, last, 3));
  CHECK_OK(kiln_device_use_tuning(device, "file"));
  check_choice(choose(device, GEMM, NULL), KILN_LAYER_TUNING, last);

  kiln_tuning *tuning = NULL;
  kiln_problem *problem = problem_of(GEMM);
  CHECK_OK(kiln_tuning_open("file", false, &tuning));
  CHECK_FAILS(kiln_record_check(device, kiln_tuning_find(tuning, device, problem, 1), NULL),
              KILN_UNSUPPORTED, "its op is elementwise, not gemm");
  CHECK_OK(kiln_record_check(device, kiln_tuning_find(tuning, device, problem, 2), NULL));
  CHECK(!kiln_tuning_find(tuning, device, problem, 3));
  kiln_tuning_close(tuning);
  kiln_problem_destroy(problem);
}

TEST(options_hold_for_records_and_for_the_cache) {
  kiln_device *device = NULL;
  CHECK_OK(kiln_device_open("cpu", &device));
  enter_folder();
  const char *line = "batchnorm_fwd x=f32:64x32x32x32@0,2,3,1";
  kiln_problem *problem = problem_of("%s", line);
  kiln_plan *plan = NULL;
  for (size_t i = 0; !plan || kiln_plan_describe(plan)->workspace_bytes == 0; i++) {
    kiln_plan_destroy(plan);
    CHECK_THAT(kiln_instance_at("cpu", i), "no instance needs a workspace: use several threads");
    kiln_plan_named(device, problem, NULL, name_of(kiln_instance_at("cpu", i)), &plan);
  }
  const kiln_plan_info *info = kiln_plan_describe(plan);
  add_record("file", record_for(device, line, name_of(info->instance), 1));
  CHECK_OK(kiln_device_use_tuning(device, "file"));
  const kiln_options enough = {.limit_workspace = true, .max_workspace = info->workspace_bytes};
  CHECK_EQUAL(choose(device, line, &enough).layer, KILN_LAYER_TUNING);
  const kiln_choice limited = choose(device, line, &(kiln_options){.limit_workspace = true});
  CHECK(limited.layer == KILN_LAYER_MODEL && limited.instance != info->instance);
  CHECK_MENTIONS(limited.note, "more than max_workspace = 0");
  CHECK_EQUAL(choose(device, line, NULL).layer, KILN_LAYER_TUNING);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
  kiln_device_close(device);
}

TEST(a_cap_that_is_not_switched_on_is_noted) {
  const kiln_options ignored = {.max_workspace = 16};
  const kiln_choice plain = choose(test_device(), GEMM, NULL);
  const kiln_choice noted = choose(test_device(), GEMM, &ignored);
  CHECK(noted.instance == plain.instance);
  CHECK_TEXT(noted.note, "max_workspace = 16 is ignored, since limit_workspace is not set");
  CHECK_TEXT(choose(test_device(), GEMM, NULL).note, "");
}

static kiln_choice choose_with_file(const char *target, const char *path) {
  kiln_device *device = NULL;
  CHECK(setenv("KILN_TUNING", path, 1) == 0);
  CHECK_OK(kiln_device_open_target(target, &device));
  const kiln_choice choice = choose(device, GEMM, NULL);
  kiln_device_close(device);
  return choice;
}

TEST(the_environment_names_a_file_for_every_target) {
  enter_folder();
  write_file("damaged", "format: 1\ntuned: 3\n");
  for (size_t t = 0; kiln_target_at(t); t++) {
    const char *target = kiln_target_at(t);
    kiln_device *device = NULL;
    CHECK(unsetenv("KILN_TUNING") == 0);
    CHECK_OK(kiln_device_open_target(target, &device));
    kiln_record record = record_for(device, GEMM, ranked_name(device, GEMM, true), 1);
    record.model = record.level ? record.model : "Some GPU";
    add_record("file", record);
    check_choice(choose_with_file(target, "file"), KILN_LAYER_TUNING, record.instance);
    CHECK_MENTIONS(choose_with_file(target, "none").note, "none: cannot read it");
    CHECK_MENTIONS(choose_with_file(target, "damaged").note, "damaged:2: tuned must be a list");
    if (!record.level)
      CHECK_MENTIONS(choose(device, GEMM, &(kiln_options){.time_top = 2}).note,
                     "no device to run on");
    kiln_device_close(device);
  }
}

/* ctest next: on=cpu */
TEST(a_record_for_an_extended_target_holds_until_there_is_a_newer) {
  enter_folder();
  const kiln_target target = {.name = "sm_89", .extends = "sm_80"};
  const kiln_device device = {.target = &target, .info.target = "sm_89"};
  kiln_problem *problem = NULL;
  CHECK_OK(kiln_problem_parse(GEMM, &problem));
  static const char *const added[] = {"sm_86", "sm_80", "sm_89"};
  for (int i = 0; i < COUNT(added); i++) {
    for (int model = 0; model < 2; model++)
      add_record("file", (kiln_record){.model = model ? "Another GPU" : "A GPU",
                                       .target = added[i],
                                       .problem = GEMM,
                                       .instance = "any",
                                       .time_us = 1 + i});
    kiln_tuning *file = NULL;
    CHECK_OK(kiln_tuning_open("file", false, &file));
    const kiln_record *found = kiln_tuning_find(file, &device, problem, 0);
    CHECK_TEXT(found ? found->target : "none", i == 0 ? "none" : added[i]);
    CHECK_TEXT(found ? found->model : "none", i == 0 ? "none" : "A GPU");
    kiln_tuning_close(file);
  }
  kiln_problem_destroy(problem);
}

TEST(the_log_reports_skipped_records) {
  enter_folder();
  kiln_device *device = NULL;
  CHECK_OK(kiln_device_open("cpu", &device));
  const kiln_device_info *info = kiln_device_describe(device);
  write_file("file",
             "format: 1\ntuned:\n- {model: '%s', target: cpu, level: %s, records: [\n"
             "  {problem: 'gem a=f32:4', instance: i, time_us: 1},\n"
             "  {problem: '" GEMM "', instance: \"go\\nne\", time_us: 1}]}\n",
             info->model, info->level);
  kiln_device_close(device);
  const int terminal = dup(STDERR_FILENO);
  CHECK(terminal >= 0 && freopen("log", "w", stderr) && unsetenv("KILN_LOG") == 0);
  choose_with_file("cpu", "file");
  const long quiet = ftell(stderr);
  CHECK(setenv("KILN_LOG", "1", 1) == 0);
  choose_with_file("cpu", "file");
  CHECK(fflush(stderr) == 0 && dup2(terminal, STDERR_FILENO) >= 0);
  CHECK_EQUAL(quiet, 0);
  CHECK_MENTIONS(file_text("log"), "# kiln: file:4: skipped: its problem is not valid: unknown op");
  CHECK_MENTIONS(file_text("log"), "# kiln: file:5: skipped: cpu has no instance named \"go ne\"");
}

TEST(timing_picks_among_the_top) {
  kiln_device *device = test_device();
  const char *const lines[] = {"elementwise fn=scale x=f32:64x96+3 y=same:x alpha=0.5",
                               "elementwise fn=relu x=f16:0",
                               "batchnorm_fwd x=bf16:4x8x6x6 running_mean=f32:8 running_var=f32:8",
                               "gemm a=f32:24x40 b=f32:40x16 store=atomic_add",
                               "conv_fwd x=f32:1x8x6x6@0,2,3,1 w=f32:8x8x3x3@0,2,3,1"};
  for (int i = 0; i < COUNT(lines); i++) {
    kiln_problem *problem = problem_of("%s", lines[i]);
    kiln_candidate top[2] = {0};
    size_t count = 0;
    CHECK_OK(kiln_rank(device, problem, NULL, top, 2, &count));
    const kiln_choice timed = choose(device, lines[i], &(kiln_options){.time_top = 2});
    CHECK_EQUAL(timed.layer, KILN_LAYER_TIMING);
    CHECK(timed.instance == top[0].instance || timed.instance == top[1].instance);
    CHECK_EQUAL(timed.time_us > 0, kiln_problem_describe(problem)->inputs[0]->elements > 0);
    CHECK_EQUAL(choose(device, lines[i], &(kiln_options){.time_top = 2}).time_us, timed.time_us);
    check_choice(choose(device, lines[i], NULL), KILN_LAYER_MODEL, name_of(top[0].instance));
    kiln_problem_destroy(problem);
  }
}

TEST(without_memory_the_model_decides) {
  const char *line = "elementwise fn=relu x=f32:2000000x2000000";
  const kiln_choice choice = choose(test_device(), line, &(kiln_options){.time_top = UINT64_MAX});
  check_choice(choice, KILN_LAYER_MODEL, ranked_name(test_device(), line, false));
  CHECK_MENTIONS(choice.note, "nothing was timed");
}

enum { ASKERS = 4, PROBLEMS = 5000 };

typedef struct asker {
  pthread_t thread;
  kiln_device *device;
  int first;
} asker;

/* Between them they ask more than the cache holds, and each asks twice. */
static void *ask(void *context) {
  const asker *a = context;
  for (int size = a->first; size < a->first + 2 * PROBLEMS / ASKERS; size++) {
    kiln_problem *problem = problem_of("elementwise fn=relu x=f32:%d", size * 7);
    kiln_candidate best;
    size_t count = 0;
    CHECK_OK(kiln_rank(a->device, problem, NULL, &best, 1, &count));
    for (int again = 0; again < 2; again++) {
      kiln_choice choice;
      CHECK_OK(kiln_choose(a->device, problem, NULL, &choice));
      CHECK(choice.instance == best.instance && choice.time_us == best.estimate_us);
    }
    kiln_problem_destroy(problem);
  }
  return NULL;
}

TEST(threads_get_the_same_answers) {
  kiln_device *device = test_device();
  enter_folder();
  const char *last = ranked_name(device, GEMM, true);
  add_record("file", record_for(device, GEMM, last, 1));
  asker askers[ASKERS];
  for (int i = 0; i < ASKERS; i++) {
    askers[i] = (asker){.device = device, .first = i * PROBLEMS / ASKERS};
    CHECK(pthread_create(&askers[i].thread, NULL, ask, &askers[i]) == 0);
  }
  for (int i = 0; i < 40; i++) {
    CHECK_OK(kiln_device_use_tuning(device, i % 2 ? "file" : NULL));
    CHECK_EQUAL(choose(device, GEMM, NULL).layer, i % 2 ? KILN_LAYER_TUNING : KILN_LAYER_MODEL);
  }
  for (int i = 0; i < ASKERS; i++)
    CHECK(pthread_join(askers[i].thread, NULL) == 0);
}
