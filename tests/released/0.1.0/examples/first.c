/* Turns an image from NCHW to NHWC and scales it, on the best device that there is. */
#include <stdio.h>
#include <stdlib.h>

#include <kiln/kiln.h>

enum { N = 2, C = 3, H = 4, W = 5, SIZE = N * C * H * W };

static void check(kiln_status status) {
  if (status != KILN_OK) {
    fprintf(stderr, "%s\n", kiln_last_error());
    exit(EXIT_FAILURE);
  }
}

int main(void) {
  const kiln_elementwise to_nhwc = {
      .fn = "scale",
      .inputs = {{.type = KILN_F32, .rank = 4, .shape = (const int64_t[]){N, C, H, W}}},
      .scalars = (const double[]){2},
      .perm = (const int32_t[]){0, 2, 3, 1},
  };
  kiln_device *device = NULL;
  kiln_problem *problem = NULL;
  kiln_plan *plan = NULL;
  check(kiln_device_open("auto", &device));
  check(kiln_problem_elementwise(&to_nhwc, &problem));
  check(kiln_plan_best(device, problem, NULL, &plan));

  float image[SIZE];
  for (int i = 0; i < SIZE; i++)
    image[i] = (float)i;
  void *x = NULL, *y = NULL;
  check(kiln_alloc(device, sizeof image, &x));
  check(kiln_alloc(device, sizeof image, &y));
  check(kiln_upload(device, x, image, sizeof image));
  check(kiln_run(plan, &(kiln_args){.inputs = {x}, .outputs = {y}}, NULL, NULL));
  check(kiln_download(device, image, y, sizeof image));
  printf("%s gives the first pixel %g %g %g\n",
         kiln_instance_describe(kiln_plan_describe(plan)->instance)->name, image[0], image[1],
         image[2]);

  kiln_free(device, x);
  kiln_free(device, y);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
  kiln_device_close(device);
  return EXIT_SUCCESS;
}
