/* One kernel can use the matrix cores in several shapes and types. */
/* ctest: on=gpus links=kiln_layout_kernels */
#include <math.h>

#include "kiln/kernel/convert.h"
#include "layout/kernels/loader.h"
#include "library/kernels/matrix_args.h"
#include "support/test.h"

enum { MOST_ELEMENTS = WIDE * MMA_DEPTH, MOST_BYTES = 4 * MOST_ELEMENTS };

typedef struct matrix {
  kiln_type type;
  int columns;
  _Alignas(16) char bytes[MOST_BYTES];
} matrix;

static matrix a, b, c, first, second;

static double at(const matrix *of, int row, int column) {
  return kiln_load_f64(of->type, of->bytes, row * of->columns + column);
}

/* Small integers, whose products and sums every type here holds exactly. */
static void draw_matrix(matrix *out, kiln_type type, int columns, int most) {
  out->type = type, out->columns = columns;
  for (int i = 0; i < MOST_ELEMENTS; i++)
    kiln_store_f64(type, out->bytes, i, (double)draw(-most, most));
}

static void run(const char *kernel) {
  kiln_device *gpu = test_device();
  matrix *const all[] = {&a, &b, &c, &first, &second};
  void *data[COUNT(all)];
  for (int i = 0; i < COUNT(all); i++) {
    CHECK_OK(kiln_alloc(gpu, MOST_BYTES, &data[i]));
    CHECK_OK(kiln_upload(gpu, data[i], all[i]->bytes, MOST_BYTES));
  }
  const kiln_ready_launch launch = load_kernel(gpu, kernel, 1, MATRIX_THREADS);
  matrix_args args = {data[0], data[1], data[2], data[3], data[4]};
  CHECK_OK(gpu->backend->launch(gpu, &launch, 1, &args, NULL));
  for (int i = 0; i < COUNT(all); i++) {
    CHECK_OK(kiln_download(gpu, all[i]->bytes, data[i], MOST_BYTES));
    kiln_free(gpu, data[i]);
  }
}

/* RDNA 3's sums of integers are not quite integers, so they are rounded. */
static void expect_product(const matrix *got, int rows, const matrix *left, const matrix *right,
                           bool transposed) {
  for (int i = 0; i < rows * got->columns; i++) {
    const int row = i / got->columns, column = i % got->columns;
    double sum = 0;
    for (int k = 0; k < left->columns; k++)
      sum += at(left, row, k) * (transposed ? at(right, column, k) : at(right, k, column));
    CHECK_THAT(rint(at(got, row, column)) == sum, "element %d,%d is %g, not %g", row, column,
               at(got, row, column), sum);
  }
}

static bool target_is(const char *name) {
  return strcmp(test_device()->info.target, name) == 0;
}

TEST(one_kernel_has_two_mma_types_and_shapes) {
  if (!target_is("sm_90a") && !target_is("gfx942") && !target_is("gfx1100"))
    skip("the kernel is not built for this target");
  draw_matrix(&a, KILN_BF16, MMA_DEPTH, 9);
  draw_matrix(&b, KILN_BF16, MMA_DEPTH, 9);
  draw_matrix(&c, KILN_I8, BYTES_DEPTH, 127);
  draw_matrix(&first, KILN_F32, NARROW, 9);
  draw_matrix(&second, KILN_I32, NARROW, 9);
  run("mma");
  expect_product(&first, WIDE, &a, &b, true);
  expect_product(&second, NARROW, &c, &c, true);
}

TEST(one_wgmma_feeds_another_from_registers) {
  if (!target_is("sm_90a"))
    skip("the device has no wgmma");
  draw_matrix(&a, KILN_BF16, HEAD, 7);
  draw_matrix(&b, KILN_BF16, HEAD, 7);
  draw_matrix(&c, KILN_F16, VALUES, 7);
  draw_matrix(&first, KILN_F32, KEYS, 9);
  draw_matrix(&second, KILN_F32, VALUES, 9);
  run("wgmma");
  expect_product(&first, ROWS, &a, &b, true);
  expect_product(&second, ROWS, &first, &c, false);
}
