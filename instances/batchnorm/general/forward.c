/* The multiblock algorithm with nothing known beforehand, and the merge of given states. */
#include "batchnorm/multiblock/forward.c"

KILN_KERNEL(merge, batchnorm_args) {
  KILN_NO_UNROLL
  for (kiln_index m = (kiln_index)kiln_block() * BLOCK + kiln_thread(); m < args->m;
       m += (kiln_index)kiln_blocks() * BLOCK)
    merge_given_states(args, m);
}
