/* Many threads use everything at once, from a cold start. ThreadSanitizer's build looks for races,
 * and every build holds the results to those of one thread. */
/* ctest: builds=release,checked,threads needs=cpu on=cpus,gpus on_checked=cpu */
/* ctest: links=kiln_pack_same_tile */
#include <pthread.h>
#include <stdatomic.h>

#include "runtime/tuned.h"

enum { THREADS = 8, TENSOR_BYTES = 1 << 19 };

/* On the CPU the first is large enough for a team. */
static const char *const lines[] = {"elementwise fn=copy x=f32:%dx256 perm=1,0",
                                    "batchnorm_fwd x=f32:3x2x4",
                                    "batchnorm_infer x=f32:3x2x4",
                                    "batchnorm_bwd x=f32:3x2x4",
                                    "gemm a=f32:8x20 b=f32:20x8",
                                    "conv_fwd x=f32:1x2x4x4 w=f32:2x2x2x2",
                                    "conv_bwd_data dy=f32:1x2x3x3 w=f32:2x2x2x2 dx=f32:1x2x4x4",
                                    "conv_bwd_weight x=f32:1x2x4x4 dy=f32:1x2x3x3 dw=f32:2x2x2x2"};
enum { LINES = COUNT(lines) };

static pthread_barrier_t together;
static kiln_device *_Atomic common;
static kiln_plan *common_plans[LINES];

typedef struct worker {
  pthread_t thread;
  int index;
  uint64_t digests[LINES];
} worker;

static kiln_plan *plan_of(kiln_device *device, int line, const kiln_options *options) {
  kiln_problem *problem = problem_of(lines[line], kiln_device_describe(device)->level ? 512 : 4);
  kiln_plan *plan = NULL;
  CHECK_OK(kiln_plan_best(device, problem, options, &plan));
  kiln_problem_destroy(problem);
  return plan;
}

/* Of the first output. The inputs overlap, and their values differ by worker. */
static uint64_t digest_of(kiln_device *device, const kiln_plan *plan, int index) {
  float *values = allocate(TENSOR_BYTES, 1);
  for (size_t i = 0; i < TENSOR_BYTES / sizeof *values; i++)
    values[i] = (float)(1 + (i + (size_t)index) % 11);
  char *memory = NULL;
  const size_t bytes = 4 * (size_t)TENSOR_BYTES;
  CHECK_OK(kiln_alloc(device, bytes + kiln_plan_describe(plan)->workspace_bytes, (void **)&memory));
  CHECK_OK(kiln_fill(device, memory, 0, bytes));
  CHECK_OK(kiln_upload(device, memory, values, TENSOR_BYTES));
  kiln_args args = {0};
  for (size_t i = 0; i < 5; i++)
    args.inputs[i] = memory + i * KILN_ALIGNMENT;
  for (int i = 0; i < 3; i++)
    args.outputs[i] = memory + (1 + i) * (size_t)TENSOR_BYTES;
  CHECK_OK(kiln_run(plan, &args, memory + bytes, NULL));
  CHECK_OK(kiln_download(device, values, args.outputs[0], TENSOR_BYTES));
  uint64_t digest = 0;
  for (size_t i = 0; i < TENSOR_BYTES / sizeof *values; i += i < 256 ? 1 : 97)
    digest = mix(digest, (uint64_t)(int64_t)(values[i] * 65536));
  kiln_free(device, memory);
  free(values);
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
  common_plans[self->index] = plan_of(common, self->index, NULL);
  pthread_barrier_wait(&together);

  for (int turn = 0; turn < LINES; turn++) {
    const int line = (turn + self->index / 2) % LINES;
    kiln_device *device = turn % 2 ? own : common;
    kiln_plan *plan = plan_of(device, line, NULL);
    self->digests[line] = digest_of(device, plan, self->index);
    CHECK(digest_of(common, common_plans[line], self->index) == self->digests[line]);
    kiln_plan_destroy(plan);
    meddle(common, self->index * LINES + (turn + self->index) % LINES);
  }
  /* Timing would be spoilt by others' work, and on a GPU it captures a graph. */
  pthread_barrier_wait(&together);
  kiln_plan_destroy(plan_of(common, 4, &(kiln_options){.time_top = 1}));
  if (own != common)
    kiln_device_close(own);
  return NULL;
}

TEST(many_plan_and_run_at_once) {
  _Static_assert((int)THREADS == LINES, "each thread makes one of the common plans");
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
  for (int line = 0; line < LINES; line++) {
    kiln_plan *plan = plan_of(device, line, NULL);
    for (int i = 0; i < THREADS; i++)
      CHECK_THAT(digest_of(device, plan, i) == workers[i].digests[line], "%s", lines[line]);
    CHECK(workers[0].digests[line] != workers[5].digests[line]);
    kiln_plan_destroy(plan);
    kiln_plan_destroy(common_plans[line]);
  }
  kiln_device_close(common);
}
