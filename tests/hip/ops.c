/* Every op from end to end on the stand-in's GPUs, used as an application would use them. */
#include <pthread.h>

#include "hip/jobs.h"

static pthread_barrier_t in_step;

/* With the other GPU current, which it must still be afterwards. */
static void *run_every_op(void *gpu) {
  const int mine = *(const int *)gpu, other = 1 - mine;
  CHECK_HIP(hipSetDevice(other));
  for (int turn = 0; turn < 2 * op_count(); turn++) {
    job it = job_for(turn / 2, mine);
    it.instance = turn % 2 ? it.instance : NULL;
    pthread_barrier_wait(&in_step);
    job_start(&it);
    job_poison(&it);
    CHECK_SUCCEEDS(job_time(&it));
    CHECK_SUCCEEDS(job_verify(&it));
    job_close(&it);
    job_forget(&it);
    int current = -1;
    CHECK_HIP(hipGetDevice(&current));
    CHECK_EQUAL(current, other);
  }
  return NULL;
}

TEST(on_two_devices_at_once) {
  int gpus[] = {0, 1};
  pthread_t second;
  CHECK(pthread_barrier_init(&in_step, NULL, COUNT(gpus)) == 0);
  CHECK(pthread_create(&second, NULL, run_every_op, &gpus[1]) == 0);
  run_every_op(&gpus[0]);
  CHECK(pthread_join(second, NULL) == 0);
  check_clean();
}

static hipGraphExec_t capture_run(const job *it, hipStream_t stream) {
  hipGraph_t graph = NULL;
  hipGraphExec_t replay = NULL;
  CHECK_HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  CHECK_OK(kiln_run(it->plan, &it->data.args, job_workspace(it), stream));
  CHECK_HIP(hipStreamEndCapture(stream, &graph));
  CHECK_HIP(hipGraphInstantiateWithFlags(&replay, graph, 0));
  CHECK_HIP(hipGraphDestroy(graph));
  return replay;
}

TEST(under_stream_capture) {
  int most_launches = 0;
  for (int turn = 0; turn < STAND_IN_GPUS * op_count(); turn++) {
    job it = job_for(turn % op_count(), turn / op_count());
    job_start(&it);
    hipStream_t stream = NULL;
    CHECK_HIP(hipSetDevice(it.gpu));
    CHECK_HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    const int before = stand_in_count().kernels_run;
    const int launches = kiln_plan_describe(it.plan)->launch_count;
    hipGraphExec_t replay = capture_run(&it, stream);
    for (int replays = 1; replays <= 2; replays++) {
      job_poison(&it);
      CHECK_HIP(hipGraphLaunch(replay, stream));
      CHECK_OK(kiln_wait(it.device, stream));
      CHECK_EQUAL(stand_in_count().kernels_run - before, replays * launches);
      CHECK_SUCCEEDS(job_verify(&it));
    }
    most_launches = launches > most_launches ? launches : most_launches;
    CHECK_HIP(hipGraphExecDestroy(replay));
    CHECK_HIP(hipStreamDestroy(stream));
    job_close(&it);
    job_forget(&it);
  }
  CHECK(most_launches > 1);
  check_clean();
}

TEST(timing_follows_the_default_stream) {
  job it = job_for(0, 0);
  job_start(&it);
  const int before = stand_in_count().kernels_run;
  CHECK_OK(kiln_run(it.plan, &it.data.args, job_workspace(&it), NULL));
  CHECK_SUCCEEDS(job_time(&it));
  /* That run, one to warm up, and the timed one. */
  CHECK_EQUAL(stand_in_count().kernels_run - before, 3 * kiln_plan_describe(it.plan)->launch_count);
  job_close(&it);
  job_forget(&it);
  check_clean();
}

TEST(closing_waits_for_the_callers_streams) {
  job it = job_for(0, 0);
  job_start(&it);
  hipStream_t stream = NULL;
  CHECK_HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  CHECK_OK(kiln_run(it.plan, &it.data.args, job_workspace(&it), stream));
  /* A second handle frees the memory afterwards, since freeing waits too. */
  job owner = {.data = it.data};
  CHECK_SUCCEEDS(job_open(&owner));
  owner.data.device = owner.device;
  it.data = (trial){0};
  job_close(&it);
  job_close(&owner);
  CHECK_HIP(hipStreamDestroy(stream));
  job_forget(&it);
  check_clean();
}
