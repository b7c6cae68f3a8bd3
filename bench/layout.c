/* A transpose written with the layout layer, beside its hand-indexed twin. */
#include <stdio.h>
#include <stdlib.h>

#include "layout/kernels/loader.h"
#include "support/test.h"

enum { RUNS = 10, SAMPLES = 21 };

typedef struct contender {
  kiln_device *gpu;
  kiln_ready_launch launch;
  transpose_args *args;
  double times[SAMPLES];
} contender;

static kiln_status enqueue(const void *context, void *stream) {
  const contender *one = context;
  kiln_status status = KILN_OK;
  for (int i = 0; i < RUNS && status == KILN_OK; i++)
    status = one->gpu->backend->launch(one->gpu, &one->launch, 1, one->args, stream);
  return status;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_us(contender *of) {
  qsort(of->times, SAMPLES, sizeof(double), compare);
  return of->times[SAMPLES / 2] / RUNS;
}

static void measure(kiln_device *gpu, int rows, int columns) {
  const size_t count = (size_t)rows * (size_t)columns, bytes = count * sizeof(float);
  float *values = allocate(count, sizeof(float));
  for (size_t i = 0; i < count; i++)
    values[i] = (float)kiln_mix(0, i);
  void *x = NULL, *y = NULL;
  CHECK_OK(kiln_alloc(gpu, bytes, &x));
  CHECK_OK(kiln_alloc(gpu, bytes, &y));
  CHECK_OK(kiln_upload(gpu, x, values, bytes));
  transpose_args args = transpose_of(x, y, rows, columns);
  contender both[] = {{gpu, load_kernel(gpu, "transpose", args.tiles, 256), &args, {0}},
                      {gpu, load_kernel(gpu, "transpose_by_hand", args.tiles, 256), &args, {0}}};
  for (int i = 0; i < 2 * SAMPLES; i++)
    CHECK_OK(gpu->backend->time(gpu, enqueue, &both[i % 2], 1, &both[i % 2].times[i / 2]));
  const double layer = median_us(&both[0]), by_hand = median_us(&both[1]);
  printf("%d x %d: layer %.1f us, by hand %.1f us, %+.1f%%\n", rows, columns, layer, by_hand,
         100 * (layer / by_hand - 1));
  kiln_free(gpu, x);
  kiln_free(gpu, y);
  free(values);
}

int main(void) {
  kiln_device *gpu = NULL;
  CHECK_OK(kiln_device_open("auto", &gpu));
  CHECK_THAT(gpu->gpu, "this benchmark needs a GPU: `kiln devices` says why there is none");
  puts(gpu->info.model);
  measure(gpu, 8192, 8192);
  measure(gpu, 4100, 12292);
  measure(gpu, 200704, 256);
  kiln_device_close(gpu);
  return 0;
}
