#include "pool/planning.h"

/* Half of 2^31 leaves room to step past the end. */
#define MOST_INDEX ((double)(1 << 30))

static bool is_wide(const kiln_params *p) {
  return p->vector_dim == 0 && p->vector > 1;
}

static int alignment_for(const pool_form *form, const kiln_params *p, int t) {
  return is_wide(p) ? (int)kiln_min(16, p->vector * kiln_type_size(form->tensor[t].type)) : 0;
}

static double fill_grid(const pool_form *form, const kiln_params *p, int64_t grid[POOL_AXES]) {
  double jobs = 1;
  for (int a = 0; a < POOL_AXES; a++) {
    grid[a] = kiln_ceil_div(size_of(form, written_of(form), a), a == POOL_C  ? p->vector
                                                                : a < POOL_D ? p->patch
                                                                             : 1);
    jobs *= (double)grid[a];
  }
  return jobs;
}

static bool takes_tensor(const pool_form *form, const kiln_params *p, int t, kiln_why *why) {
  const pool_tensor *tensor = &form->tensor[t];
  const kiln_type type = t == POOL_INDICES ? p->indices_type : p->type;
  KILN_REQUIRE(tensor->type == type, "%s is %s, not %s", name_of(form, t),
               kiln_type_name(tensor->type), kiln_type_name(type));
  double span = (double)tensor->strides[POOL_C] * p->vector;
  int64_t starts = form->images > 1 ? tensor->strides[POOL_N] : 0;
  for (int a = 0; a < POOL_SPATIAL; a++) {
    span += (double)size_of(form, t, a) * (double)tensor->strides[a];
    starts |= tensor->strides[a];
  }
  KILN_REQUIRE(span < MOST_INDEX, "one image of %s spans 2^30 elements or more", name_of(form, t));
  KILN_REQUIRE(!is_wide(p) || (tensor->strides[POOL_C] == 1 && form->channels % p->vector == 0),
               "the channels of %s are not contiguous in vectors of %d", name_of(form, t),
               p->vector);
  KILN_REQUIRE(!is_wide(p) || (starts * kiln_type_size(type) | tensor->alignment) %
                                      alignment_for(form, p, t) ==
                                  0,
               "the vectors of %s do not all start at multiples of %d bytes", name_of(form, t),
               alignment_for(form, p, t));
  return true;
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const pool_form *form = request->form;
  const kiln_params *p = request->params;
  if (p->general)
    return true;
  KILN_REQUIRE(form->average == (p->kind == 1), "it is for the other kind of pool");
  KILN_REQUIRE((form->tensor[POOL_INDICES].type != KILN_NO_TYPE) == p->indices,
               "it is for problems with%s indices", p->indices ? "" : "out");
  for (int t = 0; t < POOL_INDICES + p->indices; t++)
    if (!takes_tensor(form, p, t, why))
      return false;
  int64_t grid[POOL_AXES];
  double places = 1, reach = 0;
  for (const pool_axis *axis = form->axis; axis < form->axis + POOL_SPATIAL; axis++) {
    KILN_REQUIRE(p->patch == 1 || axis->dilation == 1,
                 "its patches are for windows with no dilation");
    places *= (double)axis->size;
    reach = fmax(reach, (double)(axis->window + p->taps) * (double)axis->dilation);
  }
  KILN_REQUIRE(fill_grid(form, p, grid) < MOST_INDEX && (double)form->channels < MOST_INDEX &&
                   places + reach < MOST_INDEX,
               "it counts positions in 30 bits");
  return sums_in_f32(form, why);
}

/* The taps that a thread goes through, or backward the windows, in whole groups. */
static double visits_of(const pool_form *form, const kiln_params *p, double *groups) {
  double visits = 1;
  *groups = 1;
  for (int a = 0; a < POOL_SPATIAL; a++) {
    const pool_axis *axis = &form->axis[a];
    const int64_t spanned = (axis->window - 1) * axis->dilation + (a < POOL_D ? p->patch : 1);
    const int64_t count = form->backward
                              ? kiln_min(axis->windows, kiln_ceil_div(spanned, axis->stride))
                              : axis->window;
    visits *= (double)count;
    *groups *= (double)kiln_ceil_div(count, a < POOL_D ? p->taps : 1);
  }
  return visits;
}

static double cost(const kiln_request *request) {
  const pool_form *form = request->form;
  const kiln_params *p = request->params;
  int64_t grid[POOL_AXES];
  double groups = 0;
  const double jobs = fill_grid(form, p, grid), visits = visits_of(form, p, &groups);
  const double per_element =
      (is_wide(p) ? 2 : 5) + (form->backward ? 2 * p->patch * p->patch : 3 * p->indices);
  const double per_job =
      130 + groups * p->taps * p->taps * 8 + visits * (12 + p->vector * per_element);
  /* Threads that go against the order in memory each touch a sector of their own. */
  const bool against = !p->general && (p->vector_dim == 0) != has_inner_channels(form);
  const kiln_gpu_work work = {.bytes = bytes_of(form) * (against ? 6 : 1),
                              .instructions = jobs * per_job * (p->general ? 4 : 1),
                              .blocks = ceil(jobs / p->block),
                              .threads = p->block};
  kiln_trait(request, "general", p->general);
  kiln_trait(request, "backward", form->backward);
  kiln_trait(request, "indices", form->tensor[POOL_INDICES].type != KILN_NO_TYPE);
  kiln_trait(request, "against", against);
  kiln_trait(request, "wide", is_wide(p));
  kiln_trait(request, "vector", p->vector);
  kiln_trait(request, "taps", p->taps);
  kiln_trait(request, "patch", p->patch);
  kiln_trait(request, "stride", (double)form->axis[POOL_W].stride);
  kiln_trait(request, "visits", visits);
  kiln_trait(request, "groups", groups);
  return kiln_gpu_time(request, work) + 0.3 * groups;
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const pool_form *form = request->form;
  const kiln_params *p = request->params;
  pool_args *args = (pool_args *)out->args;
  int64_t grid[POOL_AXES];
  fill_grid(form, p, grid);
  describe_pool(form, grid, args);
  out->launches[out->launch_count++] =
      (kiln_launch){.blocks = kiln_ceil_div(args->jobs, p->block), .awaits_all = true};
  out->input_alignment[0] = out->output_alignment[0] = alignment_for(form, p, POOL_IMAGE);
  (form->backward ? out->input_alignment : out->output_alignment)[1] =
      alignment_for(form, p, POOL_INDICES);
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_pool,
                                   .args_bytes = sizeof(pool_args)};
