/* The one source of a pack that is not generated. It is no part of the library. */
#include "kiln/pack.h"

KILN_API const char kiln_pack_stamp[] = KILN_PACK_MARK KILN_STAMP;
KILN_API const kiln_pack *const kiln_pack_entry = &kiln_own_pack;
