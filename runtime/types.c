/* Types by name, and the library's version. */
#include <strings.h>

#include "kiln/kiln.h"

static const struct {
  const char *name, *alias;
} names[] = {
    [KILN_NO_TYPE] = {"none", ""}, [KILN_F64] = {"f64", "fp64"},   [KILN_F32] = {"f32", "fp32"},
    [KILN_F16] = {"f16", "fp16"},  [KILN_BF16] = {"bf16", "bf16"}, [KILN_I32] = {"i32", "int32"},
    [KILN_I8] = {"i8", "int8"},    [KILN_I64] = {"i64", ""},
};

const char *kiln_version(void) {
  return KILN_VERSION;
}

const char *kiln_type_name(kiln_type type) {
  return names[kiln_type_size(type) ? type : KILN_NO_TYPE].name;
}

kiln_type kiln_type_from_name(const char *name) {
  for (kiln_type type = KILN_F64; name && type <= KILN_I8; type++)
    if (strcasecmp(name, names[type].name) == 0 || strcasecmp(name, names[type].alias) == 0)
      return type;
  return KILN_NO_TYPE;
}

int64_t kiln_offset_of(const void *pointer, kiln_type type) {
  const uintptr_t past = (uintptr_t)pointer % KILN_ALIGNMENT,
                  size = (uintptr_t)kiln_type_size(type);
  return size ? (int64_t)((past & -past) / size) : 0;
}
