#include "cumsum/args.h"
#include "kiln/kernel/cpu_convert.h"

enum { RUN = 256 };

KILN_CPU_KERNEL(run, cumsum_args) {
  const cumsum_form *form = &args->form;
  const cumsum_tensor *x = &form->x, *y = &form->y;
  const kiln_span mine = kiln_team_part(team, form->rows);
  for (int64_t row = mine.begin; row < mine.end; row++) {
    const int64_t x_start = row_start(args, x, row), y_start = row_start(args, y, row);
    double values[RUN], sum = 0;
    for (int64_t at = 0; at < form->length; at += RUN) {
      const int64_t count = kiln_min(RUN, form->length - at);
      const char *from = (const char *)args->x + kiln_type_bytes(x->type, x_start + at * x->step);
      char *to = (char *)args->y + kiln_type_bytes(y->type, y_start + at * y->step);
      kiln_read_run(values, KILN_F64, from, x->type, x->step, count);
      for (int64_t i = 0; i < count; i++)
        values[i] = sum += values[i];
      kiln_write_run(to, y->type, y->step, values, KILN_F64, count);
    }
  }
}
