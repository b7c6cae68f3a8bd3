/* Whichever HIP call fails, Kiln gives a status, leaks nothing, and can be used again. */
#include "gpu/hip.h"
#include "hip/failing.h"

static void fail_every_op(int gpu) {
  const step steps[] = {
      OPEN_STEP, {job_allocate, NULL}, {job_plan, NULL}, {job_run, NULL}, {job_verify, NULL}};
  for (int op = 0; op < op_count(); op++) {
    job it = job_for(op, gpu);
    fail_each_call(&it, steps, COUNT(steps));
    job_forget(&it);
  }
  CHECK(has_failed("hipModuleLaunchKernel"));
}

TEST(in_every_op_on_gfx942) {
  fail_every_op(0);
}

TEST(in_every_op_on_gfx1100) {
  fail_every_op(1);
}

/* The first input goes over the output, which is as large. */
static outcome duplicate(job *it) {
  const buffer *from = it->data.inputs[0], *to = it->data.outputs[0];
  return from_kiln(kiln_duplicate(it->device, to->device, from->device, from->bytes));
}

static outcome compare(job *it) {
  const buffer *from = it->data.inputs[0], *to = it->data.outputs[0];
  bool equal = false;
  TRY_KILN(kiln_equal(it->device, to->device, from->device, from->bytes, &equal));
  return equal ? SUCCEEDED : FAIL(BAD_INPUT, "the copy differs");
}

/* opening.c has the first two. The third cannot fail, and only ROCm 5.2 is asked the fourth. */
static void check_has_failed(const char *function) {
  const char *const others[] = {"hipInit", "hipRuntimeGetVersion", "hipGetLastError",
                                "hipStreamIsCapturing"};
  for (int i = 0; i < COUNT(others); i++)
    if (strcmp(function, others[i]) == 0)
      return;
  CHECK_THAT(has_failed(function), "no step calls %s", function);
}

TEST(in_every_function_of_the_table) {
  const step steps[] = {OPEN_STEP,
                        {job_allocate, NULL},
                        {job_plan, NULL},
                        {job_run, NULL},
                        {job_time, TIMER_RELEASES},
                        {job_verify, NULL},
                        {duplicate, NULL},
                        {compare, "hipGetDevice hipSetDevice hipFree"}};
  job it = job_for(0, 1);
  fail_each_call(&it, steps, COUNT(steps));
  job_forget(&it);
#define SHARED_ROW(field, hip, cuda, parameters) check_has_failed(#hip);
#define OWN_ROW(field, name, parameters) check_has_failed(#name);
  KILN_DRIVER_FUNCTIONS(SHARED_ROW)
  KILN_HIP_FUNCTIONS(OWN_ROW)
  check_has_failed("hipGetDevicePropertiesR0600");
}

TEST(between_the_nodes_of_a_timed_graph) {
  const step steps[] = {OPEN_STEP,       {job_allocate, NULL},       {job_plan, NULL},
                        {job_run, NULL}, {job_time, TIMER_RELEASES}, {job_verify, NULL}};
  job it = job_for(0, 0);
  job_start(&it);
  CHECK(kiln_plan_describe(it.plan)->launch_count > 1);
  job_close(&it);
  fail_each_call(&it, steps, COUNT(steps));
  job_forget(&it);
}

TEST(no_memory_has_its_own_status) {
  kiln_device *device = NULL;
  void *memory = NULL;
  CHECK_OK(kiln_device_open("hip:0", &device));
  stand_in_fail_after(1);
  CHECK_FAILS(kiln_alloc(device, 100, &memory), KILN_OUT_OF_MEMORY, "for 100 bytes");
  stand_in_fail_after(0);
  CHECK_FAILS(kiln_alloc(device, 100, &memory), KILN_DEVICE_ERROR, "hipGetDevice");
  kiln_device_close(device);
  check_clean();
}
