/* Planning an operand's copy into packed, aligned lines that run along one of its axes. */
#ifndef KILN_GEMM_GPU_REALIGNING_H
#define KILN_GEMM_GPU_REALIGNING_H

#include "gemm/gpu/planning.h"
#include "gemm/gpu/realignment.h"

enum { REALIGN_KERNEL = FINISH_KERNEL + 1, REALIGNED_LINE = 128 };

/* A tensor's distinct matrices along one axis of the batch. */
static inline int64_t matrices_of(const kiln_gemm_form *form, int role, int axis) {
  return form->tensor[role].batch_strides[axis] ? form->batch_shape[axis] : 1;
}

static inline int64_t all_matrices(const kiln_gemm_form *form, int role) {
  int64_t count = 1;
  for (int axis = 0; axis < KILN_GEMM_BATCH_RANK; axis++)
    count *= matrices_of(form, role, axis);
  return count;
}

/* The bytes of a line, with its zeros. */
static inline int64_t realigned_line_bytes(const kiln_gemm_form *form, int role, int axis) {
  return kiln_round_up(axis_size(form, role, axis) * kiln_type_size(form->tensor[role].type),
                       REALIGNED_LINE);
}

static inline double realigned_size(const kiln_gemm_form *form, int role, int axis) {
  return (double)realigned_line_bytes(form, role, axis) * (double)axis_size(form, role, !axis) *
         (double)all_matrices(form, role);
}

static inline double realigning_time(const kiln_machine *machine, double bytes) {
  return bytes > 0 ? 2 + 3 * bytes / machine->bytes_per_us : 0;
}

/* The workspace has the copies of a and of b, each starting a line, and then the partial sums. */
static inline size_t realigned_workspace(double bytes) {
  return bytes > 0 ? (size_t)bytes + REALIGNED_LINE : 0;
}

/* `bytes` is 0 where the operand needs no copy. */
static inline realignment realignment_of(const kiln_gemm_form *form, int role, int axis,
                                         double bytes) {
  const int64_t pitch = realigned_line_bytes(form, role, axis) / 16;
  const int64_t run = nearest_axis(form, role) == axis ? pitch : 4;
  realignment plan = {.vectors = (int64_t)bytes / 16,
                      .run_vectors = kiln_extent_of(run),
                      .lines = kiln_extent_of(axis_size(form, role, !axis)),
                      .runs = kiln_extent_of(pitch / run)};
  for (int i = 0; i < KILN_GEMM_BATCH_RANK - 1; i++)
    plan.matrices[i] = kiln_extent_of(matrices_of(form, role, i));
  return plan;
}

static inline void add_realign_launch(const kiln_machine *machine, int threads,
                                      const realignment plans[2], kiln_schedule *out) {
  const int64_t vectors = kiln_max(plans[A].vectors, plans[B].vectors);
  out->launches[out->launch_count++] =
      (kiln_launch){.kernel = REALIGN_KERNEL,
                    .blocks = kiln_min(kiln_ceil_div(vectors, threads), 16 * machine->units),
                    .awaits_all = true};
}

/* Gives each copy its place in the workspace, and returns what is left. */
static inline char *place_realigned(realignment plans[2], char *unused) {
  for (int role = A; role <= B; role++) {
    if (plans[role].vectors == 0)
      continue;
    plans[role].to = unused + -(uintptr_t)unused % REALIGNED_LINE;
    unused = plans[role].to + plans[role].vectors * 16;
  }
  return unused;
}

#endif
