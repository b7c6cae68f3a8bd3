#include "elementwise/sides.h"
#include "elementwise/traffic.h"

static sides sides_of(const kiln_request *request) {
  const kiln_params *p = request->params;
  sides both;
  find_sides(request->form, p->tile.a, p->tile.b, p->fold, &both, NULL);
  return both;
}

/* Only a transposed input can use a vector wider than the outputs'. */
static int width_of(const kiln_params *p, int t, elementwise_access access) {
  return access == ACCESS_TRANSPOSED || p->vector[t] < p->chunk ? p->vector[t] : p->chunk;
}

static elementwise_access access_of(const problem_form *form, const kiln_params *p,
                                    const sides *both, int t) {
  if (is_transposed(form, both, t))
    return ACCESS_TRANSPOSED;
  const int width = width_of(p, t, ACCESS_SPLAT);
  return fits_splat(form, t, order_along(form, &both->b), width, false) ? ACCESS_SPLAT
                                                                        : ACCESS_WIDE;
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  sides both;
  if (!has_types(request, p->type, p->compute, why) || !fits_index(form, p->index, why) ||
      !find_sides(form, p->tile.a, p->tile.b, p->fold, &both, why))
    return false;
  for (int t = 0; t < form->tensors; t++) {
    const elementwise_access access = access_of(form, p, &both, t);
    const axis_order order = order_along(form, access == ACCESS_TRANSPOSED ? &both.a : &both.b);
    if (access != ACCESS_SPLAT && !fits_vector(form, t, order, width_of(p, t, access), false, why))
      return false;
  }
  return true;
}

static double cost(const kiln_request *request) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  const sides both = sides_of(request);
  const double wide = p->index ? 3 : 1, per_thread = (double)p->tile.a * p->tile.b / p->block;
  double bytes = 0, per_element = arithmetic_of(request) + 90 * wide / per_thread;
  for (int t = 0; t < form->tensors; t++) {
    const elementwise_access access = access_of(form, p, &both, t);
    const bool transposed = access == ACCESS_TRANSPOSED;
    const int64_t run =
        kiln_min(run_of(form, t, order_along(form, transposed ? &both.a : &both.b), 1, NULL),
                 transposed ? p->tile.a : p->tile.b);
    /* Each run costs about as much as a few more bytes; more so for a write. */
    const double start = access == ACCESS_SPLAT ? 0 : t < form->inputs ? 8 : 16;
    bytes += tensor_bytes(form, t) * (1 + start / (double)(run * element_size(form, t)));
    per_element += transposed + (4 + 5.0 * p->fold * wide) / width_of(p, t, access);
  }
  const double tiles = (double)(kiln_ceil_div(both.a.size, p->tile.a) *
                                kiln_ceil_div(both.b.size, p->tile.b) * batch_of(form, &both));
  describe_problem(request, bytes);
  kiln_trait(request, "tile_a", p->tile.a);
  kiln_trait(request, "tile_b", p->tile.b);
  kiln_trait(request, "side_a", (double)both.a.size);
  kiln_trait(request, "side_b", (double)both.b.size);
  kiln_trait(request, "padding", tiles * p->tile.a * p->tile.b / fmax((double)form->elements, 1));
  kiln_trait(request, "chunk", p->chunk);
  kiln_trait(request, "wide_index", p->index);
  return kiln_gpu_time(request,
                       (kiln_gpu_work){.bytes = bytes,
                                       .instructions = tiles * p->tile.a * p->tile.b * per_element,
                                       .blocks = tiles,
                                       .threads = p->block,
                                       .shared_bytes = p->staged_bytes});
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  const sides both = sides_of(request);
  sided_args *args = (sided_args *)out->args;
  fill_sided_args(form, &both, kiln_ceil_div(both.a.size, p->tile.a),
                  kiln_ceil_div(both.b.size, p->tile.b), args);
  for (int t = 0; t < form->tensors; t++) {
    const elementwise_access access = args->tensor[t].access = access_of(form, p, &both, t);
    if (access != ACCESS_SPLAT)
      rely_on_alignment(form, t, width_of(p, t, access), out);
  }
  launch_once(out, args->tiles);
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_data,
                                   .args_bytes = offsetof(sided_args, tensor),
                                   .tensor_bytes = sizeof(struct sided_tensor)};
