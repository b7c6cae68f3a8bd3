/* What is particular to the HIP runtime on AMD. */
#include <stdio.h>
#include <string.h>

#include "gpu/driver.h"

/* hipDeviceProp_t grew in ROCm 6, under a new symbol. The old symbol keeps the old layout. */
enum { PROPERTIES_BYTES = 1472, ARCH_NAME_AT = 1160, OLD_ARCH_NAME_AT = 396 };

static struct {
  const char *(*error_string)(int);
  int (*properties)(void *, int);
  int (*get_device)(int *);
  int (*set_device)(int);
  size_t arch_name_at;
} hip;

static bool bind(kiln_driver *driver, void *library) {
  const bool recent =
      kiln_bind_symbol(driver, library, "hipGetDevicePropertiesR0600", (void *)&hip.properties);
  hip.arch_name_at = recent ? ARCH_NAME_AT : OLD_ARCH_NAME_AT;
  return (recent ||
          kiln_bind_symbol(driver, library, "hipGetDeviceProperties", (void *)&hip.properties)) &&
         kiln_bind_symbol(driver, library, "hipGetErrorString", (void *)&hip.error_string) &&
         kiln_bind_symbol(driver, library, "hipGetDevice", (void *)&hip.get_device) &&
         kiln_bind_symbol(driver, library, "hipSetDevice", (void *)&hip.set_device);
}

static const char *describe_error(int error) {
  return hip.error_string(error);
}

static int architecture(int ordinal, char *name, size_t size) {
  _Alignas(max_align_t) char properties[PROPERTIES_BYTES + 1] = {0};
  const int error = hip.properties(properties, ordinal);
  /* Features follow a colon, as in "gfx90a:sramecc+:xnack-". Kiln's code suits any of them. */
  const char *full = properties + hip.arch_name_at;
  snprintf(name, size, "%.*s", (int)strcspn(full, ":"), full);
  return error;
}

static int retain(uintptr_t *context, int ordinal) {
  *context = (uintptr_t)ordinal;
  return GPU_SUCCESS;
}

static int get_current(uintptr_t *context) {
  int ordinal = 0;
  const int error = hip.get_device(&ordinal);
  *context = (uintptr_t)ordinal;
  return error;
}

static int set_current(uintptr_t context) {
  return hip.set_device((int)context);
}

kiln_driver kiln_hip_driver = {
    .name = "hip",
    .family = KILN_AMD,
    .libraries = (const char *const[]){"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                       "/opt/rocm/lib/libamdhip64.so", "libamdhip64.so", NULL},
    /* HIP reports the L2 cache, but not the larger one behind it. */
    .attributes = {.units = 63, .cache_bytes = -1, .memory_khz = -1, .bus_bits = -1},
    .bind = bind,
    .describe_error = describe_error,
    .architecture = architecture,
    .retain = retain,
    .get_current = get_current,
    .set_current = set_current,
};
