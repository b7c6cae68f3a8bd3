/* A file is refused with a cause, or every corner of its shape lies within its data. */
#include "io/npy.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  npy_array array;
  const outcome result = npy_read(file_of(data, size), &array);
  HOLDS(result == SUCCEEDED || (result == BAD_INPUT && !array.data && *last_failure()));
  bool has_values = result == SUCCEEDED;
  for (int i = 0; i < array.rank; i++)
    has_values &= array.shape[i] > 0;
  for (int corner = 0; has_values && corner < 1 << array.rank; corner++) {
    int64_t coord[KILN_MAX_RANK] = {0};
    for (int i = 0; i < array.rank; i++)
      coord[i] = corner >> i & 1 ? array.shape[i] - 1 : 0;
    double value = 0;
    npy_convert(&array, coord, KILN_F64, &value, 0);
    HOLDS(array.kind != 'u' || value >= 0);
  }
  npy_free(&array);
  return 0;
}
