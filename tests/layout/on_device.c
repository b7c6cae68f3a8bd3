/* The layer's test kernels and their hand-indexed twins give the right values. */
/* ctest: on=gpus links=kiln_layout_kernels */
#include <stdlib.h>

#include "layout/kernels/loader.h"
#include "support/test.h"

/* Small whole numbers, on the host and on the device. */
typedef struct array {
  int count;
  float *host, *device;
} array;

static array random_array(int count) {
  array made = {count, allocate((size_t)count, sizeof(float)), NULL};
  for (int i = 0; i < count; i++)
    made.host[i] = (float)draw(1, 99);
  CHECK_OK(kiln_alloc(test_device(), (size_t)count * sizeof(float), (void **)&made.device));
  CHECK_OK(kiln_upload(test_device(), made.device, made.host, (size_t)count * sizeof(float)));
  return made;
}

static void free_array(array gone) {
  free(gone.host);
  kiln_free(test_device(), gone.device);
}

/* Runs a kernel, whose output must become what that array has on the host. */
static void expect(const char *kernel, int blocks, void *args, array output) {
  kiln_device *gpu = test_device();
  const size_t bytes = (size_t)output.count * sizeof(float);
  const kiln_ready_launch launch = load_kernel(gpu, kernel, blocks, 256);
  CHECK_OK(kiln_fill(gpu, output.device, 0xff, bytes));
  CHECK_OK(gpu->backend->launch(gpu, &launch, 1, args, NULL));
  float *got = allocate(1, bytes);
  CHECK_OK(kiln_download(gpu, got, output.device, bytes));
  for (int i = 0; i < output.count; i++)
    CHECK_THAT(got[i] == output.host[i], "%s: element %d is %g, not %g", kernel, i, got[i],
               output.host[i]);
  free(got);
}

TEST(a_tensor_survives_shared_memory_and_registers) {
  const array x = random_array(1024), y = random_array(1024);
  for (int i = 0; i < x.count; i++)
    y.host[i] = (float)i;
  CHECK_OK(kiln_upload(test_device(), x.device, y.host, 1024 * sizeof(float)));
  expect("round_trip", 4, &(round_trip_args){(int32_t *)x.device, (int32_t *)y.device}, y);
  free_array(x);
  free_array(y);
}

TEST(transposes) {
  const int shapes[][2] = {{4, 4}, {64, 64}, {60, 132}, {196, 68}};
  for (int s = 0; s < COUNT(shapes); s++) {
    const int rows = shapes[s][0], columns = shapes[s][1];
    const array x = random_array(rows * columns), y = random_array(rows * columns);
    for (int i = 0; i < x.count; i++)
      y.host[i % columns * rows + i / columns] = x.host[i];
    transpose_args args = transpose_of(x.device, y.device, rows, columns);
    expect("transpose", args.tiles, &args, y);
    expect("transpose_by_hand", args.tiles, &args, y);
    free_array(x);
    free_array(y);
  }
}

TEST(gemms) {
  const int shapes[][3] = {{4, 4, 1}, {64, 64, 16}, {68, 132, 35}};
  for (int s = 0; s < COUNT(shapes); s++) {
    const int m = shapes[s][0], n = shapes[s][1], k = shapes[s][2];
    const array a = random_array(m * k), b = random_array(k * n), d = random_array(m * n);
    for (int i = 0; i < d.count; i++) {
      d.host[i] = 0;
      for (int j = 0; j < k; j++)
        d.host[i] += a.host[j * m + i % m] * b.host[j * n + i / m];
    }
    const int down = (m + GEMM_TILE - 1) / GEMM_TILE;
    gemm_args args = {a.device,
                      b.device,
                      d.device,
                      m,
                      n,
                      k,
                      kiln_extent_of(down),
                      down * ((n + GEMM_TILE - 1) / GEMM_TILE)};
    expect("gemm", args.tiles, &args, d);
    expect("gemm_by_hand", args.tiles, &args, d);
    free_array(a);
    free_array(b);
    free_array(d);
  }
}

static struct gather_axis random_axis(int *size) {
  const int taps = (int)draw(1, 3), stride = (int)draw(1, 2), dilation = (int)draw(1, 2),
            pad = (int)draw(0, 2);
  *size = (int)draw(5, 11);
  const int outputs = (*size + 2 * pad - dilation * (taps - 1) - 1) / stride + 1;
  return (struct gather_axis){
      {kiln_extent_of(outputs), kiln_extent_of(taps)}, {stride, dilation}, pad};
}

TEST(gathers) {
  for (int round = 0; round < 6; round++) {
    int width = 0, height = 0;
    const struct gather_axis along_w = random_axis(&width), along_h = random_axis(&height);
    const int channels = 4 * (int)draw(1, 3), images = (int)draw(1, 3);
    const int64_t qs = along_w.extents[0].size, ps = along_h.extents[0].size,
                  ss = along_w.extents[1].size;
    const int m = (int)(qs * ps * images), k = (int)(channels * ss * along_h.extents[1].size);
    const array x = random_array(images * height * width * channels), y = random_array(m * k);
    for (int i = 0; i < y.count; i++) {
      const int row = i / k, column = i % k;
      const int64_t w =
          row % qs * along_w.steps[0] + column / channels % ss * along_w.steps[1] - along_w.pad;
      const int64_t h = row / qs % ps * along_h.steps[0] +
                        column / channels / ss * along_h.steps[1] - along_h.pad;
      const bool inside = w >= 0 && w < width && h >= 0 && h < height;
      y.host[i] =
          inside ? x.host[((row / qs / ps * height + h) * width + w) * channels + column % channels]
                 : 0;
    }
    gather_args args = {x.device,
                        y.device,
                        {kiln_extent_of(channels), kiln_extent_of(width), kiln_extent_of(height),
                         kiln_extent_of(images)},
                        {1, channels, channels * width, channels * width * height},
                        along_w,
                        along_h,
                        m,
                        k,
                        (m + GATHER_ROWS - 1) / GATHER_ROWS};
    expect("gather", args.tiles, &args, y);
    expect("gather_by_hand", args.tiles, &args, y);
    expect("walk", 2, &args, y);
    free_array(x);
    free_array(y);
  }
}
