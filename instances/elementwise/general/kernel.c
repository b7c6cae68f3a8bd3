/* One element at a time, with everything read at run time and indexed in 64 bits. */
#include "elementwise/widened.h"
#include "kiln/device.h"

static inline void run_element(const linear_args *args, kiln_index index) {
  const kiln_tuple coord = kiln_coord(kiln_layout_from(args->rank, args->extents, NULL), index);
  kiln_index offset[TENSORS];
  KILN_FOR (t, TENSORS)
    offset[t] =
        kiln_dot(kiln_layout_from(args->rank, args->extents, args->tensor[t].strides), coord);

  double in[INPUTS], out[OUTPUTS];
  KILN_FOR (t, INPUTS) {
    const kiln_type type = args->tensor[t].type;
    const uint64_t bits = kiln_load_bits(args->data.tensor[t], kiln_type_size(type), offset[t]);
    in[t] = kiln_decode_f64(type, bits);
  }
  apply_widened(&args->data, args->compute, in, out);
  KILN_FOR (o, OUTPUTS) {
    const kiln_type type = args->tensor[INPUTS + o].type;
    kiln_store_bits(args->data.tensor[INPUTS + o], kiln_type_size(type), offset[INPUTS + o],
                    kiln_encode_f64(type, out[o]));
  }
}

KILN_KERNEL(run, linear_args) {
  const kiln_index threads = (kiln_index)kiln_blocks() * KILN_THREADS;
  KILN_NO_UNROLL
  for (kiln_index index = (kiln_index)kiln_block() * KILN_THREADS + kiln_thread();
       index < args->elements; index += threads)
    run_element(args, index);
}
