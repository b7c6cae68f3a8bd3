/* Takes f32 values through bf16, f64 and i8 in shared memory, and writes them as i32. */
#define KILN_INSTANCE vectors
#define KILN_THREADS LIBRARY_THREADS
#define KILN_INDEX_BITS 32
#include "args.h"
#include "kiln/device.h"
#include "kiln/kernel/vector.h"

KILN_KERNEL(run, library_args) {
  KILN_SHARED(double, storage, KILN_THREADS *CONVERTED);
  const int first = kiln_thread() * CONVERTED;
  float floats[CONVERTED];
  double doubles[CONVERTED];
  int64_t integers[CONVERTED];
  kiln_load_values(KILN_F32, (const float *)args->in + first, floats, CONVERTED);
  kiln_store_values(KILN_BF16, storage + first, floats, CONVERTED);
  kiln_load_values(KILN_BF16, storage + first, doubles, CONVERTED);
  kiln_store_values(KILN_F64, storage + first, doubles, CONVERTED);
  kiln_load_values(KILN_F64, storage + first, doubles, CONVERTED);
  kiln_store_values(KILN_I8, storage + first, doubles, CONVERTED);
  kiln_load_values(KILN_I8, storage + first, integers, CONVERTED);
  kiln_store_values(KILN_I32, (int32_t *)args->out + first, integers, CONVERTED);
}
