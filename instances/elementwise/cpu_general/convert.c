/* Converts whole runs, so that the type is looked at once and the loops vectorise. */
#include "common/element.h"
#include "elementwise/cpu_frame.h"

static inline void convert(kiln_type type, char *run, double *wide, int64_t count, bool widen) {
#pragma clang loop vectorize(assume_safety) interleave_count(1) unroll(disable)
  for (int64_t i = 0; i < count; i++) {
    if (widen)
      wide[i] = kiln_decode_f64(type, kiln_load_bits(run, kiln_type_size(type), i));
    else
      kiln_store_bits(run, kiln_type_size(type), i, kiln_encode_f64(type, wide[i]));
  }
}

void KILN_FRAME(elementwise_convert)(kiln_type type, char *run, double *wide, int64_t count,
                                     bool widen) {
  KILN_FOR (i, KILN_I8) {
    const kiln_type known = (kiln_type)(KILN_F64 + i);
    if (known == type && widen)
      convert(known, run, wide, count, true);
    else if (known == type)
      convert(known, run, wide, count, false);
  }
}
