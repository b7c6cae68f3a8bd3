#include "elementwise/ragged/args.h"
#include "elementwise/sides.h"
#include "elementwise/traffic.h"

enum { X, Y };

/* The transpose, in elements. */
typedef struct plane {
  sides both;
  int64_t a, b;
  int64_t x_stride, y_stride; /* between rows */
  int64_t x_width, y_width;   /* of a vector */
  bool x_aligned, y_aligned;  /* every plane of the batch starts on a vector */
} plane;

/* One choice of tile, and what follows from it. See ragged_args. */
typedef struct tiling {
  bool adjoin;
  int64_t a, b, halo_a, halo_b, tiles_a, tiles_b;
  int64_t rows_per_run, loads_per_run, loads, pitch, skew, staged;
} tiling;

static bool planes_aligned(const problem_form *form, const sides *both, int t) {
  bool aligned = form->tensor[t].alignment >= 16;
  for (int i = 0; i < form->rank; i++)
    aligned &= both->taken >> i & 1 || form->tensor[t].strides[i] * element_size(form, t) % 16 == 0;
  return aligned;
}

static plane plane_of(const problem_form *form) {
  plane p = {.x_width = 16 / element_size(form, X), .y_width = 16 / element_size(form, Y)};
  find_sides(form, 1, 1, 1, &p.both, NULL);
  p.a = p.both.a.size;
  p.b = p.both.b.size;
  p.x_stride = form->tensor[X].strides[0];
  p.y_stride = form->tensor[Y].strides[p.both.a.axis[0]];
  p.x_aligned = planes_aligned(form, &p.both, X);
  p.y_aligned = planes_aligned(form, &p.both, Y);
  return p;
}

/* Neighbouring threads read rows that are y_width apart. An odd number of vectors between those
 * rows puts them in different banks. Adjoining rows that are pulled apart need a vector's room. */
static int64_t skew_of(const plane *p, int64_t pitch, bool rows_adjoin) {
  const int64_t apart = p->y_width * pitch;
  if (apart % (2 * p->x_width) != 0)
    return 0;
  return rows_adjoin && pitch < 16 ? 0 : p->x_width;
}

static void place_rows(const plane *p, tiling *t) {
  const int64_t staged_a = kiln_min(t->a + t->halo_a, p->a);
  const int64_t staged_b = kiln_min(t->b + t->halo_b, p->b);
  const bool adjoin = t->tiles_a == 1 && p->x_stride == p->a;
  bool aligned = p->x_aligned && t->halo_a == 0 && (t->tiles_a == 1 || t->a % p->x_width == 0);
  if (adjoin) {
    t->pitch = p->a;
    t->skew = skew_of(p, t->pitch, true);
    t->rows_per_run = t->skew ? p->y_width : staged_b;
    aligned &= p->y_width * p->a % p->x_width == 0;
  } else {
    aligned &= p->x_stride % p->x_width == 0;
    /* Two rows must not share a vector. */
    const int64_t least = aligned ? staged_a : staged_a + p->x_width - 1;
    t->pitch = least + ((p->x_stride - least) % p->x_width + p->x_width) % p->x_width;
    t->skew = skew_of(p, t->pitch, false);
    t->rows_per_run = 1;
  }
  const int64_t run = t->rows_per_run * staged_a + (aligned ? 0 : p->x_width - 1);
  t->loads_per_run = kiln_ceil_div(run, p->x_width);
  t->loads = t->loads_per_run * kiln_ceil_div(staged_b, t->rows_per_run);
  t->staged = staged_b * t->pitch + kiln_ceil_div(staged_b, p->y_width) * t->skew + 2 * p->x_width;
}

/* With `adjoin`, the tile spans B, and `a` is a multiple of y_width. */
static tiling tile_as(const plane *p, bool adjoin, int64_t a, int64_t b) {
  tiling t = {.adjoin = adjoin, .a = a, .b = b};
  if (adjoin)
    t.halo_a = p->y_aligned ? 0 : kiln_ceil_div(p->y_width - 1, b);
  else
    t.halo_b = p->y_aligned && p->y_stride % p->y_width == 0 ? 0 : p->y_width;
  t.tiles_a = kiln_ceil_div(p->a + t.halo_a, a);
  t.tiles_b = kiln_ceil_div(p->b + kiln_max(t.halo_b - 1, 0), b);
  place_rows(p, &t);
  return t;
}

static bool fits(const plane *p, const kiln_params *params, tiling t) {
  return t.loads <= (int64_t)params->block * params->loads &&
         t.staged * 16 / p->x_width <= params->staged_bytes;
}

/* The tiling that fits with the fewest tiles, as one side grows in units from `t`'s. */
static tiling stretch(const plane *p, const kiln_params *params, tiling t, bool along_a) {
  const int64_t unit = along_a ? t.a : t.b, size = along_a ? p->a + t.halo_a : p->b + t.halo_b;
  int64_t low = 1, high = kiln_min(kiln_ceil_div(size, unit), params->staged_bytes / unit);
  while (low < high) {
    const int64_t middle = (low + high + 1) / 2;
    if (fits(p, params,
             tile_as(p, t.adjoin, along_a ? middle * unit : t.a, along_a ? t.b : middle * unit)))
      low = middle;
    else
      high = middle - 1;
  }
  /* As many tiles, but equal ones. */
  const int64_t side = kiln_round_up(kiln_ceil_div(size, kiln_ceil_div(size, low * unit)), unit);
  const tiling even = tile_as(p, t.adjoin, along_a ? side : t.a, along_a ? t.b : side);
  return fits(p, params, even) ? even : t;
}

static tiling tiling_of(const plane *p, const kiln_params *params) {
  const int64_t unit_a = kiln_max(p->x_width, p->y_width), unit_b = ROW_LANES * p->y_width;
  /* A short side is taken whole, while the other still gets 64 bytes or more. */
  if (p->y_stride == p->b && p->b <= params->staged_bytes) {
    const tiling least =
        tile_as(p, true, kiln_round_up(kiln_min(4 * p->x_width, p->a), unit_a), p->b);
    if (fits(p, params, least))
      return stretch(p, params, tile_as(p, true, unit_a, p->b), true);
  }
  if (p->a <= params->staged_bytes && fits(p, params, tile_as(p, false, p->a, unit_b)))
    return stretch(p, params, tile_as(p, false, p->a, unit_b), false);
  /* A longer row of y spreads the halo thinner. */
  const tiling longer = tile_as(p, false, 4 * p->x_width, 2 * unit_b);
  const bool lengthen = longer.halo_b && p->b > unit_b && fits(p, params, longer);
  return stretch(p, params, tile_as(p, false, p->x_width, lengthen ? 2 * unit_b : unit_b), true);
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const problem_form *form = request->form;
  const kiln_params *params = request->params;
  sides both;
  if (!has_types(request, params->type, params->compute, why) ||
      !fits_index(form, params->index, why) || !find_sides(form, 1, 1, 1, &both, why))
    return false;
  for (int t = X; t <= Y; t++) {
    const int64_t stride = form->tensor[t].strides[t == X ? both.a.axis[0] : 0];
    KILN_REQUIRE(stride == 1, "%s's nearest elements are %" PRId64 " apart, not contiguous",
                 form->tensor[t].name, stride);
  }
  const plane p = plane_of(form);
  KILN_REQUIRE(fits(&p, params, tiling_of(&p, params)),
               "its smallest tile needs more than block x loads = %d vectors",
               params->block * params->loads);
  return true;
}

static double cost(const kiln_request *request) {
  const problem_form *form = request->form;
  const kiln_params *params = request->params;
  const plane p = plane_of(form);
  const tiling t = tiling_of(&p, params);
  const double tiles = (double)(t.tiles_a * t.tiles_b * batch_of(form, &p.both));
  const double wide = params->index ? 2 : 1;
  const double x_run = (double)(t.pitch == p.x_stride ? t.a * t.b : kiln_min(t.a, p.a));
  const double y_run = (double)(t.adjoin ? t.a * t.b : kiln_min(t.b, p.b));
  const double bytes = tensor_bytes(form, X) * (1 + (double)p.x_width / x_run) +
                       tensor_bytes(form, Y) * (1 + 2 * (double)p.y_width / y_run);
  const double per_tile =
      params->block * (100 + 30.0 * params->loads) * wide +
      (double)(t.a * t.b) * (arithmetic_of(request) + 6 + 35 * wide / (double)p.y_width);
  describe_problem(request, bytes);
  kiln_trait(request, "tile_a", (double)t.a);
  kiln_trait(request, "tile_b", (double)t.b);
  kiln_trait(request, "side_a", (double)p.a);
  kiln_trait(request, "side_b", (double)p.b);
  kiln_trait(request, "batch", (double)batch_of(form, &p.both));
  kiln_trait(request, "read_run", x_run);
  kiln_trait(request, "written_run", y_run);
  kiln_trait(request, "loads", params->loads);
  kiln_trait(request, "wide_index", params->index);
  return kiln_gpu_time(request, (kiln_gpu_work){.bytes = bytes,
                                                .instructions = tiles * per_tile,
                                                .blocks = tiles,
                                                .threads = params->block,
                                                .shared_bytes = params->staged_bytes});
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const problem_form *form = request->form;
  const plane p = plane_of(form);
  const tiling t = tiling_of(&p, request->params);
  ragged_args *args = (ragged_args *)out->args;
  *args = (ragged_args){
      .halo_a = (int32_t)t.halo_a,
      .halo_b = (int32_t)t.halo_b,
      .rows_per_run = (int32_t)t.rows_per_run,
      .loads_per_run = kiln_extent_of(t.loads_per_run),
      .pitch = (int32_t)t.pitch,
      .skew = (int32_t)t.skew,
      .stores = (int32_t)(t.a * t.b / p.y_width),
      .tile_a = kiln_extent_of(t.a),
      .span = form->tensor[X].span,
      .sided = {.tile_a = (int32_t)t.a, .tile_b = (int32_t)t.b, .rows_adjoin = t.adjoin}};
  fill_sided_args(form, &p.both, t.tiles_a, t.tiles_b, &args->sided);
  rely_on_alignment(form, X, p.x_aligned ? (int)p.x_width : 1, out);
  rely_on_alignment(form, Y, p.y_aligned ? (int)p.y_width : 1, out);
  launch_once(out, args->sided.tiles);
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *args) {
  bind_data(request, binding, &((ragged_args *)args)->sided.data);
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind,
                                   .args_bytes = offsetof(ragged_args, sided.tensor),
                                   .tensor_bytes = sizeof(struct sided_tensor)};
