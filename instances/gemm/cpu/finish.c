/* Hands a region's sums to the epilogue, in runs along d's nearer axis. */
#include "gemm/cpu/frame.h"

static void finish_rows(const cpu_args *args, finisher *finish, const region *part,
                        const char *sums, int64_t pitch) {
  const int size = kiln_type_size(args->sum_type);
  for (int64_t row = 0; row < part->size[AXIS_M]; row++)
    for (int64_t column = 0; column < part->size[AXIS_N]; column += RUN)
      finish(args, &part->batch, part->start[AXIS_M] + row, part->start[AXIS_N] + column,
             sums + (row * pitch + column) * size, kiln_min(RUN, part->size[AXIS_N] - column));
}

static void finish_columns(const cpu_args *args, finisher *finish, const region *part,
                           const char *sums, int64_t pitch) {
  enum { COLUMNS = 8 };
  _Alignas(KILN_CACHE_LINE) char turned_sums[COLUMNS * RUN * 8];
  const int size = kiln_type_size(args->sum_type);
  for (int64_t row = 0; row < part->size[AXIS_M]; row += RUN) {
    for (int64_t left = 0; left < part->size[AXIS_N]; left += COLUMNS) {
      const lines block = {sums + (row * pitch + left) * size,
                           args->sum_type,
                           kiln_min(COLUMNS, part->size[AXIS_N] - left),
                           kiln_min(RUN, part->size[AXIS_M] - row),
                           1,
                           pitch};
      KILN_FRAME(gemm_pack)(&(packing){turned_sums, args->sum_type, RUN, RUN, RUN}, &block);
      for (int64_t i = 0; i < block.count; i++)
        finish(args, &part->batch, part->start[AXIS_M] + row, part->start[AXIS_N] + left + i,
               turned_sums + i * RUN * size, block.length);
    }
  }
}

void KILN_FRAME(gemm_finish)(const cpu_args *args, finisher *finish, const region *part,
                             const char *sums, int64_t pitch) {
  (args->finish_axis == AXIS_N ? finish_rows : finish_columns)(args, finish, part, sums, pitch);
}
