/* Makes the stand-in ROCm 5.2, the oldest release that Kiln serves. */
#include "hip/stand_in/internal.h"

const release_traits release = {.version = 50221153, .newest_code_object = 4};
