#include "gemm_take/op/form.h"
#include "kiln/cpu.h"

KILN_CPU_KERNEL(run, take_form) {
  const kiln_span mine = kiln_team_part(team, args->count);
  for (int64_t i = mine.begin; i < mine.end; i++) {
    if (args->indices[i] < 0 || args->indices[i] >= args->size)
      __builtin_trap();
    args->y[i] = args->x[args->indices[i]];
  }
}
