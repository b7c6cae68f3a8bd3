/* Which form of an image is loaded, on a stand-in for an NVIDIA driver that is too old for cubins.
 */
/* ctest: links=zstd */
#include "gpu/modules.c" /* NOLINT(bugprone-suspicious-include): the library hides its functions */
#include "support/test.h"

bool kiln_driver_succeeded(const kiln_driver *driver, int error) {
  (void)driver;
  return error == GPU_SUCCESS;
}

kiln_status kiln_driver_check(const kiln_driver *driver, int error, const char *what) {
  return kiln_driver_succeeded(driver, error) ? KILN_OK
                                              : KILN_FAIL(KILN_DEVICE_ERROR, "cannot %s", what);
}

static int load_only_ptx(gpu_module *module, const void *bytes) {
  enum { INVALID_IMAGE = 200 };
  *module = (void *)bytes;
  return strcmp(bytes, "ptx") == 0 ? GPU_SUCCESS : INVALID_IMAGE;
}

static kiln_blob blob_of(const char *text, unsigned char room[64]) {
  return (kiln_blob){room, room + ZSTD_compress(room, 64, text, strlen(text), 1)};
}

TEST(a_refused_cubin_falls_back_to_ptx_or_says_what_to_do) {
  kiln_gpu gpu = {.driver = &(kiln_driver){.family = KILN_NVIDIA, .module_load = load_only_ptx},
                  .native = true};
  unsigned char cubin[64], ptx[64];
  kiln_image image = {.native = blob_of("cubin", cubin)};
  kiln_module *module = NULL;
  CHECK_FAILS(load(&gpu, &image, "name", &module), KILN_DEVICE_ERROR, "-DKILN_KEEP_PTX=ON");
  image.portable = blob_of("ptx", ptx);
  CHECK_OK(load(&gpu, &image, "name", &module));
  CHECK_TEXT(module->bytes, "ptx");
  free(module);
}
