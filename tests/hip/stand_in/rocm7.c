/* Makes the stand-in ROCm 7. */
#include "hip/stand_in/internal.h"

const release_traits release = {
    .version = 70000000, .newest_code_object = 6, .graphs_take_modules = true};

/* ROCm 5's header lacks this layout. */
hipError_t hipGetDevicePropertiesR0600(void *properties, int device) {
  enum { BYTES = 1472, ARCH_NAME_AT = 1160 };
  ENTER();
  return write_properties(properties, BYTES, ARCH_NAME_AT, device);
}
