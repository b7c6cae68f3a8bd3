#include "algorithms/gemm_hopper.h"
#include "gemm/gpu/planning.h"
#include "gemm/hopper/args.h"

typedef gemm_hopper_params params;

enum { REALIGN_KERNEL = FINISH_KERNEL + 1 };

/* Limits of a tensor map. */
enum { MAP_ALIGNMENT = 16 };
#define MOST_MAP_STRIDE ((int64_t)1 << 40)

static int axis_of(const params *p, int role) {
  return role == A ? p->a_vector_dim : role == B ? p->b_vector_dim : AXIS_N;
}

static int64_t lines_of(const kiln_gemm_form *form, const params *p, int role) {
  return axis_size(form, role, !axis_of(p, role));
}

static bool is_mappable(const kiln_gemm_form *form, const params *p, int role) {
  const kiln_gemm_tensor *tensor = &form->tensor[role];
  const int axis = axis_of(p, role);
  const int64_t longest = kiln_max(tensor->strides[!axis],
                                   kiln_max(tensor->batch_strides[0], tensor->batch_strides[1]));
  return is_contiguous(form, role, axis) && line_alignment(tensor, axis) >= MAP_ALIGNMENT &&
         longest * kiln_type_size(tensor->type) < MOST_MAP_STRIDE;
}

/* A tensor's distinct matrices along one axis of the batch. */
static int64_t matrices_of(const kiln_gemm_form *form, int role, int axis) {
  return form->tensor[role].batch_strides[axis] ? form->batch_shape[axis] : 1;
}

static int64_t realigned_pitch(const kiln_gemm_form *form, const params *p, int role) {
  return kiln_round_up(axis_size(form, role, axis_of(p, role)) * kiln_type_size(p->type),
                       LINE_BYTES);
}

static double realigned_bytes(const kiln_gemm_form *form, const params *p, int role) {
  return is_mappable(form, p, role)
             ? 0
             : (double)realigned_pitch(form, p, role) * (double)lines_of(form, p, role) *
                   (double)(matrices_of(form, role, 0) * matrices_of(form, role, 1));
}

/* The clocks that one step keeps the matrix cores busy, or their reads of shared memory. */
static double product_clocks(const params *p) {
  const double bytes = p->tile.k * kiln_type_size(p->type) * ceil(p->tile.m / 64.0);
  return bytes * fmax(p->tile.n / 64.0, (64 + p->tile.n) / 128.0);
}

/* A shared load spares the cache, but must still reach each unit. */
static double load_clocks(const params *p) {
  const double lines =
      p->tile.m * (0.62 + 0.38 / p->cluster.n) + p->tile.n * (0.62 + 0.38 / p->cluster.m);
  return lines * p->tile.k * kiln_type_size(p->type) / 54;
}

/* wgmma always works on 64 rows, so a narrow tile takes a short M as its N. */
static const kiln_gemm_form *form_of(const kiln_request *request) {
  const params *p = request->params;
  const kiln_gemm_form *form = request->form;
  const bool narrow = p->store == GEMM_HOPPER_STORE_DIRECT && p->tile.n < 64 && p->tile.m >= 64;
  const bool swaps = narrow && form->m < form->n && form->m <= p->tile.n &&
                     nearest_axis(form, B) == p->a_vector_dim &&
                     nearest_axis(form, A) == p->b_vector_dim;
  return swaps ? form->transposed : form;
}

/* The constants are fitted to an H200's times. */
static gpu_design design_of(const kiln_request *request) {
  const params *p = request->params;
  const double clocks_per_us = 0.84 * request->machine->instructions_per_us / 128;
  const double step_us = kiln_overlap(product_clocks(p), load_clocks(p)) / clocks_per_us;
  const double turn_us = (115 + product_clocks(p) / p->consumers) / clocks_per_us;
  const double element_us = p->store == GEMM_HOPPER_STORE_DIRECT ? 2e-4
                            : p->overlap                         ? 1.6e-5
                                                                 : 1e-4;
  return (gpu_design){.form = form_of(request),
                      .tile = {p->tile.m, p->tile.n, p->tile.k},
                      .cluster = {p->cluster.m, p->cluster.n, p->cluster.k},
                      .threads = p->block,
                      .shared_bytes = p->shared_bytes,
                      .resident = p->resident,
                      .split = p->split,
                      .sum_bytes = kiln_type_size(p->sum_type),
                      .run = 4,
                      .run_axis = AXIS_N,
                      .step_us = step_us,
                      .step_latency_us = fmax(kiln_overlap(step_us, turn_us), 1.2 / p->stages),
                      .tile_us = 0.27 + element_us * p->tile.m * p->tile.n / p->cluster.k +
                                 (p->cluster.k > 1 ? 1.4 : 0),
                      .launch_us = p->cluster.m * p->cluster.n > 1 ? 1.3 : 1.05};
}

static bool supports_factor(const kiln_gemm_form *form, const params *p, int role, kiln_why *why) {
  const int axis = axis_of(p, role);
  const char *name = form->tensor[role].name;
  for (int each = OUTER; each <= DEPTH; each++)
    KILN_REQUIRE(form->tensor[role].strides[each] > 0 || axis_size(form, role, each) <= 1,
                 "%s broadcasts along %s, which TMA cannot", name, axis_name(form, role, each));
  /* wgmma reads i8 only along K, so there the copy also transposes. */
  KILN_REQUIRE(nearest_axis(form, role) == axis || p->type == KILN_I8,
               "%s is nearest along %s, not %s", name, axis_name(form, role, !axis),
               axis_name(form, role, axis));
  KILN_REQUIRE(realigned_bytes(form, p, role) / 16 <= MOST_IN_32_BITS,
               "%s must be realigned for TMA, and its %.0f bytes are too many", name,
               realigned_bytes(form, p, role));
  return true;
}

static bool supports_tma_store(const kiln_gemm_form *form, const params *p, kiln_why *why) {
  const int size = kiln_type_size(p->d_type);
  KILN_REQUIRE(!form->atomic, "store = tma cannot add atomically");
  KILN_REQUIRE(form->n * size % MAP_ALIGNMENT == 0,
               "store = tma needs %s = %" PRId64 " to be a multiple of %d", form->n_name, form->n,
               MAP_ALIGNMENT / size);
  KILN_REQUIRE(is_mappable(form, p, D),
               "store = tma needs d's stride along %s, %" PRId64
               ", to be 1, and its lines' alignment, %d bytes, to be %d",
               form->n_name, form->tensor[D].strides[AXIS_N],
               line_alignment(&form->tensor[D], AXIS_N), MAP_ALIGNMENT);
  for (const kiln_gemm_tensor *t = &form->tensor[C]; t < form->tensor + KILN_GEMM_ROLES; t++)
    KILN_REQUIRE(!t->name || (t->type == p->d_type && t->strides[AXIS_N] == 1 &&
                              line_alignment(t, AXIS_N) >= 2 * size),
                 "store = tma needs %s to be aligned pairs of %s along %s", t->name,
                 kiln_type_name(p->d_type), form->n_name);
  return true;
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const params *p = request->params;
  const kiln_gemm_form *form = form_of(request);
  if (!supports_types(form, p->type, p->d_type, p->compute, why) ||
      !supports_factor(form, p, A, why) || !supports_factor(form, p, B, why))
    return false;
  const gpu_design design = design_of(request);
  return supports_design(request->machine, &design, false, why) &&
         (p->store != GEMM_HOPPER_STORE_TMA || supports_tma_store(form, p, why));
}

static double cost(const kiln_request *request) {
  const gpu_design design = design_of(request);
  const double copied = realigned_bytes(design.form, request->params, A) +
                        realigned_bytes(design.form, request->params, B);
  return time_of(request->machine, &design, splits_of(request->machine, &design)) +
         (copied > 0 ? 2 + 3 * copied / request->machine->bytes_per_us : 0);
}

/* The workspace has the copies of a and of b, each starting a line, and then the partial sums. */
static size_t workspace(const kiln_request *request) {
  const gpu_design design = design_of(request);
  const size_t copied = (size_t)(realigned_bytes(design.form, request->params, A) +
                                 realigned_bytes(design.form, request->params, B));
  return (copied ? copied + LINE_BYTES : 0) + partials_bytes(request->machine, &design);
}

static kiln_tiling tiling_of(const kiln_gemm_form *form, const params *p, int role) {
  const kiln_gemm_tensor *tensor = &form->tensor[role];
  const int axis = axis_of(p, role), size = kiln_type_size(tensor->type);
  const int lines = axis == OUTER ? p->tile.k : role == A ? p->tile.m : p->tile.n;
  const int sharers = role == A ? p->cluster.n : p->cluster.m;
  kiln_tiling tiling = {
      .shape = {axis_size(form, role, axis), lines_of(form, p, role), matrices_of(form, role, 0),
                matrices_of(form, role, 1)},
      .box = {role == D ? p->chunk : LINE_BYTES / size, role == D ? 16 : lines / sharers, 1, 1},
      .element_bytes = size};
  const int64_t strides[] = {tensor->strides[!axis], tensor->batch_strides[0],
                             tensor->batch_strides[1]};
  int64_t packed = realigned_pitch(form, p, role);
  for (int i = 0; i < KILN_TILING_RANK - 1; packed *= (int64_t)tiling.shape[++i])
    tiling.stride_bytes[i] =
        is_mappable(form, p, role) ? kiln_max(strides[i] * size, MAP_ALIGNMENT) : packed;
  return tiling;
}

static realignment realignment_of(const kiln_gemm_form *form, const params *p, int role) {
  return (realignment){.vectors = (int64_t)realigned_bytes(form, p, role) / 16,
                       .line_vectors = kiln_extent_of(realigned_pitch(form, p, role) / 16),
                       .lines = kiln_extent_of(lines_of(form, p, role)),
                       .inner_batch = kiln_extent_of(matrices_of(form, role, 0))};
}

static bool is_streamed(const kiln_machine *machine, const gpu_design *design, int role) {
  const kiln_gemm_form *form = design->form;
  const int64_t matrices = matrices_of(form, role, 0) * matrices_of(form, role, 1);
  const double bytes = (double)axis_size(form, role, OUTER) * (double)form->k * (double)matrices *
                       kiln_type_size(form->tensor[role].type);
  return tiles_along(design, !role) == 1 && matrices == form->batches &&
         2 * bytes > (double)machine->cache_bytes;
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const params *p = request->params;
  const gpu_design design = design_of(request);
  const kiln_gemm_form *form = design.form;
  hopper_args *args = (hopper_args *)out->args;
  out->args_bytes = sizeof *args;
  out->tensor_maps = p->store == GEMM_HOPPER_STORE_TMA ? 3 : 2;
  fill_args(request->machine, &design, out, &args->gemm);
  for (int role = 0; role < out->tensor_maps; role++) {
    args->map[role].tiling = tiling_of(form, p, role);
    if (is_mappable(form, p, role))
      rely_on(out, form, role, MAP_ALIGNMENT);
  }
  for (int role = C; p->store == GEMM_HOPPER_STORE_TMA && role < KILN_GEMM_ROLES; role++)
    if (form->tensor[role].name)
      rely_on(out, form, role, 2 * kiln_type_size(p->d_type));

  for (int role = A; role <= B; role++) {
    args->realign[role] = realignment_of(form, p, role);
    args->streamed[role] = is_streamed(request->machine, &design, role);
  }
  const int64_t vectors = kiln_max(args->realign[A].vectors, args->realign[B].vectors);
  out->launches[out->launch_count++] = (kiln_launch){
      .kernel = REALIGN_KERNEL,
      .blocks = kiln_min(kiln_ceil_div(vectors, p->block), 16 * request->machine->units),
      .awaits_all = true};
  const int64_t jobs = args->gemm.walk.jobs;
  add_launches(
      &design,
      p->cluster.k > 1 ? jobs : kiln_min(jobs, clusters_at_once(request->machine, &design)), out);
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *untyped) {
  hopper_args *args = untyped;
  bind_data(request, form_of(request), binding, &args->gemm.data);
  for (int role = A; role <= D; role++)
    args->map[role].tiling.data = args->gemm.data.tensor[role].data;
  char *unused = binding->workspace;
  for (int role = A; role <= B; role++) {
    if (args->realign[role].vectors == 0)
      continue;
    unused += -(uintptr_t)unused % LINE_BYTES;
    args->map[role].tiling.data = args->realign[role].to = unused;
    unused += args->realign[role].vectors * 16;
  }
  args->gemm.walk.partials = unused;
}

const kiln_planner gemm_hopper_planner = {
    .supports = supports, .cost = cost, .workspace = workspace, .schedule = schedule, .bind = bind};
