/* Many threads use everything at once, from a cold start. ThreadSanitizer's build looks for races,
 * and every build holds the results to those of one thread. */
/* ctest: builds=release,checked,threads needs=cpu on=cpus,gpus on_checked=cpu */
/* ctest: links=kiln_pack_same_tile */
#include <pthread.h>
#include <stdatomic.h>

#include "check/trial.h"
#include "runtime/tuned.h"

enum { THREADS = 8, MOST_LINES = 64 };

/* Each op's example, and last a problem that on the CPU is large enough for a team. */
static int line_count(void) {
  return op_count() + 1;
}

static kiln_problem *problem_for(const kiln_device *device, int line) {
  const int rows = kiln_device_describe(device)->level ? 512 : 4;
  return line < op_count() ? problem_of("%s", example_of(line))
                           : problem_of("elementwise fn=copy x=f32:%dx256 perm=1,0", rows);
}

static pthread_barrier_t together;
static kiln_device *_Atomic common;
static kiln_plan *common_plans[MOST_LINES];

typedef struct worker {
  pthread_t thread;
  int index;
  uint64_t digests[MOST_LINES];
} worker;

static kiln_plan *plan_of(kiln_device *device, int line, const kiln_options *options) {
  kiln_problem *problem = problem_for(device, line);
  kiln_plan *plan = NULL;
  CHECK_OK(kiln_plan_best(device, problem, options, &plan));
  kiln_problem_destroy(problem);
  return plan;
}

/* Of the first output. The inputs' values differ by worker. */
static uint64_t digest_of(kiln_device *device, const kiln_plan *plan, int line, int index) {
  kiln_problem *problem = problem_for(device, line);
  trial on;
  CHECK_SUCCEEDS(trial_create(device, problem, &(trial_data){.seed = (uint64_t)index}, &on));
  CHECK_SUCCEEDS(trial_run(&on, plan));
  CHECK_SUCCEEDS(buffer_fetch(device, on.outputs[0]));
  const unsigned char *bytes = first_element(on.outputs[0], on.outputs[0]->after);
  const kiln_operand *output = on.info->outputs[0];
  uint64_t digest = 0;
  for (int64_t i = 0; i < kiln_type_bytes(output->type, output->span); i += i < 1024 ? 1 : 97)
    digest = kiln_mix(digest, bytes[i]);
  trial_destroy(&on);
  kiln_problem_destroy(problem);
  return digest;
}

/* What changes a device or a file while others use them. No line's pick is changed. */
static void meddle(kiln_device *device, int turn) {
  char wrong[64];
  snprintf(wrong, sizeof wrong, "elementwise fn=f%d", turn);
  kiln_problem *none = NULL;
  CHECK_EQUAL(kiln_problem_parse(wrong, &none), KILN_INVALID);
  if (turn % 8 == 1)
    CHECK_OK(kiln_device_use_tuning(device, turn % 16 == 1 ? "file" : NULL));
  else if (turn % 8 == 3)
    add_record("file", record_for(device, "elementwise fn=copy x=f32:7", wrong, 1));
  else
    CHECK_MENTIONS(kiln_last_error(), wrong + strlen("elementwise "));
}

static void *work(void *argument) {
  worker *self = argument;
  kiln_device *own = NULL, *none = NULL;
  pthread_barrier_wait(&together);
  const kiln_status opened = kiln_device_open(test_device_name(), &own);
  atomic_compare_exchange_strong(&common, &none, own);
  pthread_barrier_wait(&together);
  if (!common)
    return NULL;
  CHECK_OK(opened);
  if (self->index % 2)
    CHECK_OK(kiln_pack_load(SAME_TILE_PACK));
  const int lines = line_count();
  for (int line = self->index; line < lines; line += THREADS)
    common_plans[line] = plan_of(common, line, NULL);
  pthread_barrier_wait(&together);

  for (int turn = 0; turn < lines; turn++) {
    const int line = (turn + self->index / 2) % lines;
    kiln_device *device = turn % 2 ? own : common;
    kiln_plan *plan = plan_of(device, line, NULL);
    self->digests[line] = digest_of(device, plan, line, self->index);
    CHECK(digest_of(common, common_plans[line], line, self->index) == self->digests[line]);
    kiln_plan_destroy(plan);
    if (turn < THREADS)
      meddle(common, self->index * THREADS + (turn + self->index) % THREADS);
  }
  /* Timing would be spoilt by others' work, and on a GPU it captures a graph. */
  pthread_barrier_wait(&together);
  kiln_plan_destroy(plan_of(common, 0, &(kiln_options){.time_top = 1}));
  if (own != common)
    kiln_device_close(own);
  return NULL;
}

TEST(many_plan_and_run_at_once) {
  CHECK(THREADS <= line_count() && line_count() <= MOST_LINES);
  enter_folder();
  write_file("file", "format: 1\n");
  CHECK(pthread_barrier_init(&together, NULL, THREADS) == 0);
  worker workers[THREADS];
  for (int i = 0; i < THREADS; i++) {
    workers[i] = (worker){.index = i};
    CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
  }
  for (int i = 0; i < THREADS; i++)
    CHECK(pthread_join(workers[i].thread, NULL) == 0);

  kiln_device *device = test_device();
  CHECK(common);
  CHECK_EQUAL(count_records("file"), THREADS);
  for (int line = 0; line < line_count(); line++) {
    kiln_plan *plan = plan_of(device, line, NULL);
    for (int i = 0; i < THREADS; i++)
      CHECK_THAT(digest_of(device, plan, line, i) == workers[i].digests[line], "line %d", line);
    CHECK(workers[0].digests[line] != workers[5].digests[line]);
    kiln_plan_destroy(plan);
    kiln_plan_destroy(common_plans[line]);
  }
  kiln_device_close(common);
}
