#include "elementwise/traffic.h"

static elementwise_access access_of(const problem_form *form, const kiln_params *p, int t) {
  if (p->vector[t] > 1 && fits_splat(form, t, natural_order(form), p->vector[t], true))
    return ACCESS_SPLAT;
  const bool may_gather = p->gather && t < form->inputs;
  if (may_gather && !fits_vector(form, t, natural_order(form), p->vector[t], true, NULL))
    return ACCESS_GATHER;
  return ACCESS_WIDE;
}

static int64_t tiles_of(const problem_form *form, const kiln_params *p) {
  return kiln_ceil_div(form->elements, (int64_t)p->block * p->elements);
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  if (!has_types(request, p->type, p->compute, why) || !fits_index(form, p->index, why))
    return false;
  KILN_REQUIRE(form->rank <= p->rank, "%d axes are left after merging, more than rank = %d",
               form->rank, p->rank);
  for (int t = 0; t < form->tensors; t++)
    if (access_of(form, p, t) == ACCESS_WIDE &&
        !fits_vector(form, t, natural_order(form), p->vector[t], true, why))
      return false;
  return true;
}

static double cost(const kiln_request *request) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  const double per_axis = p->index ? 16 : 5, per_stride = p->index ? 4 : 1;
  double accesses = 0, finest = p->chunk;
  for (int t = 0; t < form->tensors; t++) {
    const double width = access_of(form, p, t) == ACCESS_GATHER ? 1 : p->vector[t];
    accesses += (6 + p->rank * per_stride) / width;
    finest = fmin(finest, width);
  }
  const double per_element =
      arithmetic_of(request) + accesses + (p->rank - 1) * per_axis / finest + 24.0 / p->elements;
  const double tiles = (double)tiles_of(form, p);
  const double bytes = linear_bytes(form, 32, 256);
  describe_problem(request, bytes);
  kiln_trait(request, "thread_elements", p->elements);
  kiln_trait(request, "chunk", p->chunk);
  kiln_trait(request, "finest_access", finest);
  kiln_trait(request, "most_rank", p->rank);
  kiln_trait(request, "wide_index", p->index);
  return kiln_gpu_time(request,
                       (kiln_gpu_work){.bytes = bytes,
                                       .instructions = tiles * p->block * p->elements * per_element,
                                       .blocks = tiles,
                                       .threads = p->block});
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  linear_args *args = fill_linear_args(form, out);
  for (int t = 0; t < form->tensors; t++) {
    args->tensor[t].access = access_of(form, p, t);
    if (args->tensor[t].access == ACCESS_WIDE)
      rely_on_alignment(form, t, p->vector[t], out);
  }
  launch_once(out, tiles_of(form, p));
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_data,
                                   .args_bytes = offsetof(linear_args, tensor),
                                   .tensor_bytes = sizeof(struct linear_tensor)};
