#include "layout/kernels/loader.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/test.h"

enum { MOST_KERNELS = 256, MOST_BYTES = 1 << 16 };

/* Found from the program's own place, so that a build folder can be moved to a GPU's machine. */
static char *built_file(const kiln_device *gpu, const char *name, const char *suffix) {
  char program[PATH_MAX];
  CHECK(realpath("/proc/self/exe", program));
  return format_text("%s/../lib/layout/%s/%s%s", dirname(program), gpu->info.target, name, suffix);
}

kiln_ready_launch load_kernel(kiln_device *gpu, const char *name, int blocks, int threads) {
  /* The device knows a module by its image's address. */
  static kiln_instance instances[MOST_KERNELS];
  static int count;
  CHECK(count < MOST_KERNELS);
  static unsigned char bytes[MOST_BYTES];
  char *image = built_file(gpu, name, ".zst"), *twins = built_file(gpu, "twins", ".so");
  FILE *file = fopen(image, "rb");
  CHECK_THAT(file, "cannot read %s", image);
  const size_t size = fread(bytes, 1, sizeof bytes, file);
  CHECK(feof(file) && fclose(file) == 0);
  if (access(twins, F_OK) == 0)
    CHECK_THAT(dlopen(twins, RTLD_NOW | RTLD_GLOBAL), "%s", dlerror());
  free(image);
  free(twins);

  kiln_instance *instance = &instances[count++];
  *instance = (kiln_instance){.info.name = name, .image.portable = {bytes, bytes + size}};
  kiln_ready_launch launch = {.info = {"run", (uint32_t)blocks, (uint32_t)threads, 0}};
  CHECK_OK(gpu->backend->load(gpu, instance, 0, &launch));
  return launch;
}

transpose_args transpose_of(const float *x, float *y, int rows, int columns) {
  const int64_t across = kiln_ceil_div(columns, TRANSPOSE_TILE);
  return (transpose_args){x,
                          y,
                          rows,
                          columns,
                          kiln_extent_of(across),
                          (int)(across * kiln_ceil_div(rows, TRANSPOSE_TILE))};
}
