/* Walks the output in memory order, and passes each piece of a line through the first-level cache.
 */
#include "elementwise/args.h"
#include "kiln/kernel/cpu_convert.h"

enum { PIECE = 2048 };

static int64_t offset_of(const linear_args *args, int t, int64_t index) {
  return kiln_offset(kiln_layout_from(KILN_MAX_RANK, args->extents, args->tensor[t].strides),
                     index);
}

KILN_CPU_KERNEL(run, linear_args) {
  const struct linear_tensor *x = &args->tensor[0], *y = &args->tensor[1];
  /* An integer that f32 rounds is far past what 4 bits hold. */
  const kiln_type compute = x->type == KILN_F64 ? KILN_F64 : KILN_F32;
  const int64_t line = args->extents[0].size;
  const kiln_span own = kiln_team_part(team, kiln_ceil_div(args->elements, PIECE));
  const int64_t end = kiln_min(own.end * PIECE, args->elements);
  _Alignas(KILN_CACHE_LINE) char values[PIECE * sizeof(double)];
  for (int64_t at = own.begin * PIECE, count = 0; at < end; at += count) {
    count = kiln_min(kiln_min(PIECE, end - at), line - at % line);
    kiln_read_run_at(values, compute, args->data.tensor[0], x->type, offset_of(args, 0, at),
                     x->strides[0], count);
    kiln_write_run_at(args->data.tensor[1], y->type, offset_of(args, 1, at), y->strides[0], values,
                      compute, count);
  }
}
