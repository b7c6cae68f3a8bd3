/* A HIP program that keeps its own memory and stream, and has Kiln add a bias to each row.
 *
 *   cc -D__HIP_PLATFORM_AMD__ hip_stream.c -lamdhip64 $(pkg-config --cflags --libs kiln)
 */
#include <stdio.h>
#include <stdlib.h>

#include <hip/hip_runtime_api.h>
#include <kiln/kiln.h>

enum { ROWS = 3, COLUMNS = 64, SIZE = ROWS * COLUMNS };

static void check(kiln_status status) {
  if (status != KILN_OK) {
    fprintf(stderr, "Kiln: %s\n", kiln_last_error());
    exit(EXIT_FAILURE);
  }
}

static void check_hip(hipError_t error) {
  if (error != hipSuccess) {
    fprintf(stderr, "HIP: %s\n", hipGetErrorString(error));
    exit(EXIT_FAILURE);
  }
}

/* A plan depends on how its pointers are aligned, and not on what they are. */
static kiln_plan *plan_for(const float *x, const float *bias) {
  int ordinal = 0;
  char name[32];
  check_hip(hipGetDevice(&ordinal));
  snprintf(name, sizeof name, "hip:%d", ordinal);
  const int64_t shape[] = {ROWS, COLUMNS};
  const kiln_elementwise add = {
      .fn = "add",
      .inputs = {{KILN_F32, 2, shape, .offset = kiln_offset_of(x, KILN_F32)},
                 {KILN_F32, 1, shape + 1, .offset = kiln_offset_of(bias, KILN_F32)}},
      .outputs = {{.same_as = "a"}},
  };
  kiln_device *device = NULL;
  kiln_problem *problem = NULL;
  kiln_plan *plan = NULL;
  check(kiln_device_open(name, &device));
  check(kiln_problem_elementwise(&add, &problem));
  check(kiln_plan_best(device, problem, NULL, &plan));
  kiln_problem_destroy(problem);
  kiln_device_close(device);
  return plan;
}

int main(void) {
  float values[SIZE + COLUMNS];
  for (int i = 0; i < SIZE + COLUMNS; i++)
    values[i] = (float)i;
  hipStream_t stream = NULL;
  void *memory = NULL;
  check_hip(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  check_hip(hipMalloc(&memory, sizeof values));
  check_hip(hipMemcpyHtoD(memory, values, sizeof values));
  /* A stream that does not block would not wait for that copy. */
  check_hip(hipDeviceSynchronize());

  float *x = memory, *bias = x + SIZE;
  kiln_plan *plan = plan_for(x, bias);
  check(kiln_run(plan, &(kiln_args){.inputs = {x, bias}, .outputs = {x}}, NULL, stream));
  check_hip(hipStreamSynchronize(stream));
  check_hip(hipMemcpyDtoH(values, x, SIZE * sizeof *x));
  printf("the first column is %g %g %g\n", values[0], values[COLUMNS], values[2 * COLUMNS]);

  kiln_plan_destroy(plan);
  check_hip(hipFree(memory));
  check_hip(hipStreamDestroy(stream));
  return EXIT_SUCCESS;
}
