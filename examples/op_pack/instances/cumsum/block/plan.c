#include "cumsum/planning.h"

enum { VECTOR_BYTES = 16 };

static bool has_aligned_rows(const cumsum_form *form, const cumsum_tensor *tensor) {
  int64_t starts = tensor->alignment;
  for (int axis = 0; axis < form->rank; axis++)
    starts |= form->shape[axis] > 1 ? kiln_type_bytes(tensor->type, tensor->strides[axis]) : 0;
  return starts % VECTOR_BYTES == 0;
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const cumsum_form *form = request->form;
  const kiln_params *p = request->params;
  if (!has_packed_rows(form, p->type, why))
    return false;
  KILN_REQUIRE(has_aligned_rows(form, &form->x) && has_aligned_rows(form, &form->y),
               "the rows of x and y do not all start at multiples of %d bytes", VECTOR_BYTES);
  return true;
}

static double cost(const kiln_request *request) {
  const kiln_params *p = request->params;
  return gpu_time(request, p->block, p->block * p->vector, 50 + 4 * p->vector);
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  schedule_rows(request, INT64_MAX, out);
  out->input_alignment[0] = out->output_alignment[0] = VECTOR_BYTES;
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_rows,
                                   .args_bytes = sizeof(cumsum_args)};
