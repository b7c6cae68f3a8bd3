#include "elementwise/nibbles/planning.h"

static int alignment_for(const problem_form *form, const kiln_params *p, int t) {
  return (int)kiln_min(16, kiln_type_bytes(form->tensor[t].type, p->chunk));
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  if (p->general)
    return casts_nibbles(form, why);
  if (!has_types(request, (kiln_type[]){p->x_type, p->y_type}, form->compute, why) ||
      !fits_index(form, 0, why))
    return false;
  KILN_REQUIRE(form->rank <= p->rank, "%d axes are left after merging, more than %d", form->rank,
               p->rank);
  for (int t = 0; t < 2; t++) {
    const kiln_elementwise_tensor *tensor = &form->tensor[t];
    KILN_REQUIRE(tensor->strides[0] == 1 &&
                     (form->shape[0] | tensor->strides[1] | tensor->strides[2]) % p->chunk == 0,
                 "%s is not in contiguous runs of %d elements", tensor->name, p->chunk);
    KILN_REQUIRE(tensor->alignment >= alignment_for(form, p, t),
                 "%s is aligned to %d bytes, not %d", tensor->name, tensor->alignment,
                 alignment_for(form, p, t));
  }
  return true;
}

static int64_t tiles_of(const problem_form *form, const kiln_params *p) {
  return kiln_ceil_div(form->elements, (int64_t)p->block_threads * p->depth * p->chunk);
}

static double cost(const kiln_request *request) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  const double tiles = (double)tiles_of(form, p);
  return p->general +
         kiln_gpu_time(request, (kiln_gpu_work){.bytes = cast_bytes(form),
                                                .instructions = (double)form->elements *
                                                                (p->general ? 200 : 12),
                                                .blocks = tiles,
                                                .threads = p->block_threads});
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  fill_linear_args(form, out);
  if (!p->general)
    out->input_alignment[0] = alignment_for(form, p, 0),
    out->output_alignment[0] = alignment_for(form, p, 1);
  launch_once(out, tiles_of(form, p));
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_data,
                                   .args_bytes = offsetof(linear_args, tensor),
                                   .tensor_bytes = sizeof(struct linear_tensor),
                                   .takes_nibbles = true};
