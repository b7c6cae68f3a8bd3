#include "elementwise/cpu/planning.h"
#include "elementwise/cpu_tiled/frame.h"
#include "elementwise/sides.h"

typedef struct tiling {
  sides both;
  int64_t a, b;
  bool rows_adjoin;
} tiling;

static elementwise_access access_of(const problem_form *form, const sides *both, int t) {
  if (is_transposed(form, both, t))
    return ACCESS_TRANSPOSED;
  const bool splat =
      t < form->inputs && run_of(form, t, order_along(form, &both->b), 0, NULL) == both->b.size;
  return splat ? ACCESS_SPLAT : ACCESS_WIDE;
}

static tiling tiling_of(const problem_form *form, const kiln_params *p) {
  tiling t = {.a = p->tile.a, .b = p->tile.b};
  find_sides(form, p->tile.a, p->tile.b, SIDE_AXES, &t.both, NULL);
  const int64_t capacity = t.a * t.b;
  /* A side that is less than two tiles is taken whole. */
  if (t.both.b.size < 2 * t.b && t.both.b.size <= MOST_ROWS) {
    t.b = t.both.b.size;
    t.a = capacity / t.b / 8 * 8;
  } else if (t.both.a.size < 2 * t.a) {
    t.a = t.both.a.size;
    t.b = kiln_min(capacity / t.a / 8 * 8, MOST_ROWS);
    t.b -= t.b > 32 ? t.b % 32 : 0;
  }
  t.rows_adjoin = t.b == t.both.b.size && t.both.a.rank == 1;
  for (int i = 0; i < form->tensors; i++) {
    const elementwise_access access = access_of(form, &t.both, i);
    t.rows_adjoin &= access == ACCESS_TRANSPOSED ||
                     (access == ACCESS_WIDE && form->tensor[i].strides[t.both.a.axis[0]] == t.b);
  }
  return t;
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  sides both;
  if (!has_types(request, p->type, p->compute, why) ||
      !find_sides(form, p->tile.a, p->tile.b, SIDE_AXES, &both, why))
    return false;
  for (int t = 0; t < form->tensors; t++) {
    const elementwise_access access = access_of(form, &both, t);
    const side *along = access == ACCESS_TRANSPOSED ? &both.a : &both.b;
    const int64_t run = run_of(form, t, order_along(form, along), 1, NULL);
    KILN_REQUIRE(access == ACCESS_SPLAT || run == along->size,
                 "%s is contiguous for %" PRId64 " elements, not for its side's %" PRId64,
                 form->tensor[t].name, run, along->size);
  }
  return true;
}

static double serial(const kiln_request *request) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  const tiling t = tiling_of(form, p);
  const double a = (double)kiln_min(t.a, t.both.a.size), b = (double)kiln_min(t.b, t.both.b.size);
  double bytes = 0;
  for (int i = 0; i < form->tensors; i++) {
    const bool transposed = is_transposed(form, &t.both, i);
    const bool adjoin = transposed ? (double)form->tensor[i].strides[0] == a : t.rows_adjoin;
    const double run_bytes = (adjoin ? a * b : transposed ? a : b) * element_size(form, i);
    bytes += tensor_bytes(form, i) * (1 + KILN_CACHE_LINE / run_bytes);
  }
  const double scalar_work = 1500 / (a * b) + (t.rows_adjoin ? 0 : 30 / b) + 6 / a;
  return serial_us(request, bytes, arithmetic_of(request) + 8, scalar_work, p->bypass_cache);
}

static double cost(const kiln_request *request) {
  const kiln_params *p = request->params;
  const tiling t = tiling_of(request->form, p);
  describe_problem(request, least_bytes(request->form));
  kiln_trait(request, "bypass_cache", p->bypass_cache);
  kiln_trait(request, "capacity", p->tile.a * p->tile.b);
  kiln_trait(request, "tile_a", (double)kiln_min(t.a, t.both.a.size));
  kiln_trait(request, "tile_b", (double)kiln_min(t.b, t.both.b.size));
  kiln_trait(request, "rows_adjoin", t.rows_adjoin);
  return kiln_cpu_time(request, serial(request));
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const problem_form *form = request->form;
  const tiling t = tiling_of(form, request->params);
  sided_args *args = (sided_args *)out->args;
  fill_sided_args(form, &t.both, kiln_ceil_div(t.both.a.size, t.a),
                  kiln_ceil_div(t.both.b.size, t.b), args);
  args->tile_a = (int32_t)t.a;
  args->tile_b = (int32_t)t.b;
  args->rows_adjoin = t.rows_adjoin;
  for (int i = 0; i < form->tensors; i++)
    args->tensor[i].access = access_of(form, &t.both, i);
  launch_once(out, kiln_min(args->tiles, kiln_cpu_threads(request->machine, serial(request))));
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_data,
                                   .args_bytes = offsetof(sided_args, tensor),
                                   .tensor_bytes = sizeof(struct sided_tensor)};
