/* The kernel library's reductions, scans, tiles and vectors give the right values. */
/* ctest: on=gpus links=kiln_layout_kernels */
#include <math.h>
#include <stdlib.h>

#include "kiln/check/values.h"
#include "layout/kernels/loader.h"
#include "library/kernels/args.h"
#include "support/test.h"

enum { THREADS = LIBRARY_THREADS, MOST_BLOCKS = 8 };

/* What a kernel gets and gives, on the host. */
typedef struct exchange {
  const void *in;
  void *out;
  size_t in_bytes, out_bytes;
  int rows, columns;
} exchange;

static void run(const char *kernel, int blocks, int cluster, exchange data) {
  kiln_device *gpu = test_device();
  void *in = NULL, *out = NULL;
  CHECK_OK(kiln_alloc(gpu, data.in_bytes, &in));
  CHECK_OK(kiln_alloc(gpu, data.out_bytes, &out));
  CHECK_OK(kiln_upload(gpu, in, data.in, data.in_bytes));
  CHECK_OK(kiln_fill(gpu, out, 0xff, data.out_bytes));
  kiln_ready_launch launch = load_kernel(gpu, kernel, blocks, THREADS);
  launch.cluster = cluster;
  library_args args = {in, out, data.rows, data.columns};
  CHECK_OK(gpu->backend->launch(gpu, &launch, 1, &args, NULL));
  CHECK_OK(kiln_download(gpu, data.out, out, data.out_bytes));
  kiln_free(gpu, in);
  kiln_free(gpu, out);
}

static library_input inputs[MOST_BLOCKS * THREADS];
static reduced reductions[MOST_BLOCKS * THREADS];

/* An odd scale loses nothing, however many maps are composed. The numbers have a large mean. */
static void draw_inputs(void) {
  for (int i = 0; i < COUNT(inputs); i++)
    inputs[i] = (library_input){{(uint16_t)(draw(0, 65535) | 1), (uint16_t)draw(0, 65535), 1},
                                (float)draw(10000, 10099)};
}

static void reduce(int blocks, int cluster) {
  run("reductions", blocks, cluster,
      (exchange){inputs, reductions, sizeof inputs, sizeof reductions, blocks, 0});
}

/* `got` must be the inputs from `begin` up to `end`, composed in order. Past `period` they repeat.
 */
static void expect(const char *what, affine got, int begin, int end, int period) {
  affine wanted = {.scale = 1};
  for (int i = begin; i < end; i++)
    wanted = compose(wanted, inputs[i % period].map);
  CHECK_THAT(memcmp(&got, &wanted, sizeof got) == 0, "%s of %d to %d has %d values, and is wrong",
             what, begin, end, got.count);
}

static void expect_group(const char *what, affine got, int thread, int size) {
  expect(what, got, thread / size * size, (thread / size + 1) * size, COUNT(inputs));
}

#define SIZE_OF_GROUP(i, threads) threads,

TEST(reductions_keep_the_order_of_the_threads) {
  const int sizes[] = {EACH_GROUP(SIZE_OF_GROUP)};
  draw_inputs();
  reduce(2, 0);
  for (int t = 0; t < 2 * THREADS; t++) {
    for (int g = 0; g < GROUPS; g++) {
      if (t % sizes[g] == 0)
        expect_group("a reduction", reductions[t].first[g], t, sizes[g]);
      expect_group("an all-reduce", reductions[t].all[g], t, sizes[g]);
    }
    expect_group("a wave's all-reduce", reductions[t].wave, t, reductions[t].lanes);
    expect_group("a cluster of one", reductions[t].cluster, t, THREADS);
  }
}

TEST(a_cluster_reduces_over_its_blocks) {
  if (strcmp(test_device()->info.target, "sm_90a") != 0)
    skip("the device has no clusters");
  draw_inputs();
  for (int cluster = 2; cluster <= MOST_BLOCKS; cluster++) {
    const int blocks = MOST_BLOCKS / cluster * cluster;
    reduce(blocks, cluster);
    for (int t = 0; t < blocks * THREADS; t++)
      expect_group("a cluster's all-reduce", reductions[t].cluster, t, cluster * THREADS);
  }
}

TEST(sums_and_extremes_reach_every_lane_and_keep_nan) {
  draw_inputs();
  for (int lane = 0; lane < 8; lane++)
    inputs[9 * lane].number = NAN;
  reduce(1, 0);
  for (int t = 0; t < 64; t++)
    CHECK(isnan(reductions[t].maximum) && isnan(reductions[t].minimum));
  for (int t = 64; t < THREADS; t++) {
    double sum = 0, maximum = -INFINITY, minimum = INFINITY;
    for (int i = t / 8 * 8; i < t / 8 * 8 + 8; i++) {
      sum += inputs[i].number;
      maximum = fmax(maximum, inputs[i].number);
      minimum = fmin(minimum, inputs[i].number);
    }
    CHECK_EQUAL(reductions[t].sum, sum);
    CHECK_EQUAL(reductions[t].maximum, maximum);
    CHECK_EQUAL(reductions[t].minimum, minimum);
  }
}

TEST(welford_survives_a_large_mean) {
  draw_inputs();
  reduce(1, 0);
  for (int t = 0; t < THREADS; t++) {
    const library_input *group = &inputs[t - t % 128];
    double mean = 0, m2 = 0;
    for (int i = 0; i < 128; i++)
      mean += group[i].number / 128.0;
    for (int i = 0; i < 128; i++)
      m2 += pow(group[i].number - mean, 2);
    const kiln_welford_f32 got = reductions[t].state;
    CHECK_EQUAL(got.count, 128);
    /* Squares about zero would be 1% off. */
    CHECK(fabs(got.mean - mean) < 1e-6 * mean && fabs(got.m2 - m2) < 1e-4 * m2);
    CHECK_EQUAL(got.m2, reductions[t - t % 128].state.m2);
  }
}

TEST(scans_keep_the_order_and_carry_on) {
  static scanned got[THREADS];
  draw_inputs();
  run("scans", 1, 0, (exchange){inputs, got, sizeof inputs, sizeof got, 0, 0});
  for (int t = 0; t < THREADS; t++) {
    expect("a scan of 8 lanes", got[t].in_eights, t - t % 8, t + 1, THREADS);
    expect("a wave's scan", got[t].in_wave, t - t % got[t].lanes, t + 1, THREADS);
    for (int round = 0; round < 2; round++) {
      expect("an inclusive scan", got[t].inclusive[round], 0, round * THREADS + t + 1, THREADS);
      expect("an exclusive scan", got[t].exclusive[round], 0, round * THREADS + t, THREADS);
    }
    expect("the carry", got[t].total, 0, 2 * THREADS, THREADS);
  }
}

TEST(a_transpose_passes_through_a_swizzled_tile) {
  const int shapes[][2] = {{TILE_ROWS, TILE_COLUMNS}, {61, 27}, {40, 8}, {1, 1}};
  static uint16_t x[TILE_ROWS * TILE_COLUMNS], y[COUNT(x)];
  for (int i = 0; i < COUNT(x); i++)
    x[i] = (uint16_t)i;
  for (int s = 0; s < COUNT(shapes); s++) {
    const int rows = shapes[s][0], columns = shapes[s][1];
    run("tiles", 1, 0, (exchange){x, y, sizeof *x * rows * columns, sizeof y, rows, columns});
    for (int i = 0; i < COUNT(y); i++)
      CHECK_EQUAL(y[i], i < rows * columns ? x[i % rows * columns + i / rows] : 0xffff);
  }
}

TEST(vectors_convert_and_saturate) {
  static float x[THREADS * CONVERTED];
  static int32_t y[COUNT(x)];
  for (int i = 0; i < COUNT(x); i++)
    x[i] = (float)draw(-256, 256);
  run("vectors", 1, 0, (exchange){x, y, sizeof x, sizeof y, 0, 0});
  for (int i = 0; i < COUNT(x); i++)
    CHECK_EQUAL(y[i], fmax(fmin(x[i], 127), -128));
}

TEST(the_softmax_of_the_manual) {
  enum { ROWS = 3, LENGTH = 8 * THREADS };
  static float x[ROWS][LENGTH];
  static uint16_t y[ROWS][LENGTH];
  for (int i = 0; i < ROWS * LENGTH; i++)
    x[i / LENGTH][i % LENGTH] = 500 + (float)draw(0, 999) / 100;
  run("softmax", ROWS, 0, (exchange){x, y, sizeof x, sizeof y, ROWS, LENGTH});
  for (int row = 0; row < ROWS; row++) {
    double sum = 0;
    for (int i = 0; i < LENGTH; i++)
      sum += exp((double)x[row][i]);
    for (int i = 0; i < LENGTH; i++)
      CHECK(fabs(kiln_read_value(KILN_BF16, y[row], i) * sum / exp((double)x[row][i]) - 1) <
            0x1.01p-8);
  }
}
