enum { MAY_HAVE_NO_STEPS = false };

#include "gemm/hopper/run.h"

#include "gemm/hopper/realign.h"

static inline gemm_steps steps_in(const gemm_args *args, const gemm_job *job, kiln_index part) {
  (void)job;
  return steps_of(&args->walk, part);
}

static inline box box_of(const gemm_args *args, const task *of, int role, int outer, int k) {
  return plain_box(args, of, role, outer, k);
}

static inline void emit(const gemm_args *args, const gemm_job *job, int row, int column,
                        const sum_t sums[RUN]) {
  emit_run(args, job, row, column, sums);
}

KILN_KERNEL(run, hopper_args) {
  run_tasks(args);
}

KILN_KERNEL(finish, hopper_args) {
  finish_splits(&args->gemm);
}

KILN_KERNEL(realign, hopper_args) {
  kiln_await_launch();
  kiln_admit_launch();
  realign(&args->gemm.data, &args->realign[A], A);
  realign(&args->gemm.data, &args->realign[B], B);
}
