/* ROCm 5.2: the old property layout, code object 4 at most, and no module's kernel in a graph. */
/* ctest: links=kiln_hip_support,kiln_stand_in_rocm5 */
#include <dlfcn.h>

#include "hip/failing.h"
#include "hip/probing.h"

TEST(the_stand_in_has_its_limits) {
  hipModule_t module = NULL;
  CHECK(dlsym(RTLD_DEFAULT, "hipGetDeviceProperties"));
  CHECK(!dlsym(RTLD_DEFAULT, "hipGetDevicePropertiesR0600"));
  CHECK_REFUSED(load_probe("version5", &module), hipErrorInvalidImage, "cannot load version 5");
  probe it = open_probe();
  hipStream_t stream = new_stream();
  hipGraph_t graph = NULL;
  CHECK_HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  CHECK_HIP(launch_probe(&it, stream));
  CHECK_HIP(hipStreamEndCapture(stream, &graph));
  CHECK_HIP(hipStreamSynchronize(stream));
  CHECK_EQUAL(last_sum(&it), 100);
}

TEST(every_op_runs_and_is_timed_without_a_graph) {
  for (int turn = 0; turn < STAND_IN_GPUS * op_count(); turn++) {
    job it = job_for(turn % op_count(), turn / op_count());
    job_start(&it);
    job_poison(&it);
    CHECK_SUCCEEDS(job_time(&it));
    CHECK_SUCCEEDS(job_verify(&it));
    job_close(&it);
    job_forget(&it);
  }
  check_clean();
}

TEST(a_run_that_would_escape_a_capture_is_refused) {
  job it = job_for(0, 0);
  job_start(&it);
  const int before = stand_in_count().kernels_run;
  hipStream_t stream = new_stream();
  hipGraph_t graph = NULL;
  CHECK_HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  CHECK_FAILS(kiln_run(it.plan, &it.data.args, job_workspace(&it), stream), KILN_DEVICE_ERROR,
              "HIP 5.2 and older cannot capture");
  CHECK_HIP(hipStreamEndCapture(stream, &graph));
  CHECK_HIP(hipGraphDestroy(graph));
  CHECK_HIP(hipStreamDestroy(stream));
  job_close(&it);
  job_forget(&it);
  CHECK_EQUAL(stand_in_count().kernels_run, before);
  check_clean();
}

TEST(each_call_of_timing_may_fail) {
  const step steps[] = {OPEN_STEP,       {job_allocate, NULL},       {job_plan, NULL},
                        {job_run, NULL}, {job_time, TIMER_RELEASES}, {job_verify, NULL}};
  job it = job_for(0, 0);
  fail_each_call(&it, steps, COUNT(steps));
  job_forget(&it);
  CHECK(has_failed("hipStreamIsCapturing") && has_failed("hipGetDeviceProperties"));
}
