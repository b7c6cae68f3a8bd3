/* What the planners of the Hopper kernel share. */
#ifndef KILN_GEMM_HOPPER_PLANNING_H
#define KILN_GEMM_HOPPER_PLANNING_H

#include "gemm/gpu/realigning.h"
#include "gemm/hopper/args.h"

/* The choices of the parameter `store`. */
enum { STORE_TMA, STORE_DIRECT, STORE_SCATTER };

/* Limits of a tensor map. */
enum { MAP_ALIGNMENT = 16 };
#define MOST_MAP_STRIDE ((int64_t)1 << 40)

static inline int axis_of(const kiln_params *p, int role) {
  return role == A ? p->a_vector_dim : role == B ? p->b_vector_dim : AXIS_N;
}

static inline int64_t lines_of(const kiln_gemm_form *form, const kiln_params *p, int role) {
  return axis_size(form, role, !axis_of(p, role));
}

static inline bool is_mappable(const kiln_gemm_form *form, const kiln_params *p, int role) {
  const kiln_gemm_tensor *tensor = &form->tensor[role];
  const int axis = axis_of(p, role);
  int64_t longest = tensor->strides[!axis];
  for (int i = 0; i < KILN_GEMM_BATCH_RANK; i++)
    longest = kiln_max(longest, tensor->batch_strides[i]);
  const bool gathered =
      role <= B && kiln_gemm_groups_of(form)->rows.name && kiln_gemm_groups_of(form)->axis == role;
  return !gathered && is_contiguous(form, role, axis) &&
         line_alignment(tensor, axis) >= MAP_ALIGNMENT &&
         longest * kiln_type_size(tensor->type) < MOST_MAP_STRIDE;
}

/* The clocks that one step keeps the matrix cores busy, or their reads of shared memory. */
static inline double mma_clocks(const kiln_params *p) {
  const double bytes = p->tile.k * kiln_type_size(p->type) * ceil(p->tile.m / 64.0);
  return bytes * fmax(p->tile.n / 64.0, (64 + p->tile.n) / 128.0);
}

/* A shared load spares the cache, but must still reach each SM. */
static inline double load_clocks(const kiln_params *p) {
  const double lines =
      p->tile.m * (0.62 + 0.38 / p->cluster.n) + p->tile.n * (0.62 + 0.38 / p->cluster.m);
  return lines * p->tile.k * kiln_type_size(p->type) / 54;
}

/* Without its times, which no rule needs. */
static inline gpu_design outline_of(const kiln_params *p, const kiln_gemm_form *form) {
  return (gpu_design){.form = form,
                      .tile = {p->tile.m, p->tile.n, p->tile.k},
                      .cluster = {p->cluster.m, p->cluster.n, p->cluster.k},
                      .threads = p->block,
                      .shared_bytes = p->shared_bytes,
                      .resident = p->resident,
                      .split = p->split,
                      .stream_k = p->stream_k,
                      .tf32 = p->tf32,
                      .most_k = most_mma_terms(p->type) *
                                (kiln_type_is_float(p->type) ? p->cluster.k : 1),
                      .batch_axes = p->batch_axes,
                      .acc_bytes = kiln_type_size(p->sum_type),
                      .d_vector = p->d_vector,
                      .d_axis = AXIS_N};
}

/* The constants are fitted to an H200's times. */
static inline gpu_design design_for(const kiln_request *request, const kiln_gemm_form *form) {
  const kiln_params *p = request->params;
  const double clocks_per_us = 0.84 * request->machine->instructions_per_us / 128;
  const double iteration_us = (115 + mma_clocks(p) / p->consumers) / clocks_per_us;
  const double element_us = p->store == STORE_DIRECT ? 2e-4 : p->overlap ? 1.6e-5 : 1e-4;
  gpu_design design = outline_of(p, form);
  design.step_us = kiln_overlap(mma_clocks(p), load_clocks(p)) / clocks_per_us;
  design.step_latency_us = fmax(kiln_overlap(design.step_us, iteration_us), 1.2 / p->stages);
  design.tile_us =
      0.27 + element_us * p->tile.m * p->tile.n / p->cluster.k + (p->cluster.k > 1 ? 1.4 : 0);
  design.launch_us = p->cluster.m * p->cluster.n > 1 ? 1.3 : 1.05;
  return design;
}

/* TMA takes about 20 ns to fill a line with zeros, which makes an edge's tile the slowest. */
static inline void describe_instance(const kiln_request *request, const gpu_design *design) {
  const kiln_params *p = request->params;
  const double lines = overhang(design, AXIS_M) / (p->cluster.m * p->cluster.n) +
                       overhang(design, AXIS_N) / (p->cluster.m * p->cluster.n);
  kiln_trait(request, "cluster_m", p->cluster.m);
  kiln_trait(request, "cluster_n", p->cluster.n);
  kiln_trait(request, "cluster_k", p->cluster.k);
  kiln_trait(request, "stages", p->stages);
  kiln_trait(request, "direct", p->store == STORE_DIRECT);
  kiln_trait(request, "filling_zeros", 0.02 * lines * p->tile.k / 64 / design->step_us);
}

static inline bool supports_tma_store(const kiln_gemm_form *form, const kiln_params *p,
                                      kiln_why *why) {
  const int size = kiln_type_size(p->d_type);
  KILN_REQUIRE(!form->atomic, "store = tma cannot add atomically");
  KILN_REQUIRE(form->n * size % MAP_ALIGNMENT == 0,
               "store = tma needs %s = %" PRId64 " to be a multiple of %d", form->n_name, form->n,
               MAP_ALIGNMENT / size);
  KILN_REQUIRE(is_mappable(form, p, D),
               "store = tma needs the result's stride along %s, %" PRId64
               ", to be 1, and its lines' alignment, %d bytes, to be %d",
               form->n_name, form->tensor[D].strides[AXIS_N],
               line_alignment(&form->tensor[D], AXIS_N), MAP_ALIGNMENT);
  const kiln_type other = size == 2 ? KILN_F32 : p->type;
  const kiln_gemm_tensor *first = &form->tensor[KILN_GEMM_OPERAND];
  for (const kiln_gemm_tensor *t = &form->tensor[C]; t < form->tensor + KILN_GEMM_ROLES; t++) {
    if (!t->name)
      continue;
    KILN_REQUIRE(t->type == p->d_type || t->type == other, "store = tma needs %s to be %s or %s",
                 t->name, kiln_type_name(p->d_type), kiln_type_name(other));
    KILN_REQUIRE(t <= first || t->type == first->type,
                 "store = tma needs %s to have the type of %s", t->name, first->name);
    KILN_REQUIRE(t->strides[AXIS_N] == 1 &&
                     line_alignment(t, AXIS_N) >= 2 * kiln_type_size(t->type),
                 "store = tma needs %s to be aligned pairs along %s", t->name, form->n_name);
  }
  return true;
}

/* In bytes, in the tensor itself or in its realigned copy. Axis -1 goes across the lines. */
static inline int64_t map_stride(const kiln_gemm_form *form, const kiln_params *p, int role,
                                 int axis) {
  const kiln_gemm_tensor *tensor = &form->tensor[role];
  if (is_mappable(form, p, role)) {
    const int64_t own = axis < 0 ? tensor->strides[!axis_of(p, role)] : tensor->batch_strides[axis];
    return kiln_max(own * kiln_type_size(tensor->type), MAP_ALIGNMENT);
  }
  int64_t packed =
      realigned_line_bytes(form, role, axis_of(p, role)) * (axis < 0 ? 1 : lines_of(form, p, role));
  for (int inner = 0; inner < axis; inner++)
    packed *= matrices_of(form, role, inner);
  return packed;
}

/* The last axis of a map: see hopper_args.batch_steps. */
typedef struct map_batch {
  int64_t size, stride_bytes, steps[KILN_GEMM_BATCH_RANK];
} map_batch;

static inline int64_t gcd(int64_t a, int64_t b) {
  while (b != 0) {
    const int64_t rest = a % b;
    a = b, b = rest;
  }
  return a;
}

static inline map_batch outer_batch_of(const kiln_gemm_form *form, const kiln_params *p, int role) {
  map_batch outer = {.size = 1};
  for (int axis = 1; axis < KILN_GEMM_BATCH_RANK; axis++) {
    outer.steps[axis] = matrices_of(form, role, axis) > 1 ? map_stride(form, p, role, axis) : 0;
    outer.stride_bytes = gcd(outer.steps[axis], outer.stride_bytes);
  }
  outer.stride_bytes = kiln_max(outer.stride_bytes, MAP_ALIGNMENT);
  for (int axis = 1; axis < KILN_GEMM_BATCH_RANK; axis++) {
    outer.steps[axis] /= outer.stride_bytes;
    outer.size += (matrices_of(form, role, axis) - 1) * outer.steps[axis];
  }
  return outer;
}

static inline kiln_tiling tiling_of(const kiln_gemm_form *form, const kiln_params *p, int role,
                                    const map_batch *outer) {
  const int axis = axis_of(p, role), size = kiln_type_size(form->tensor[role].type);
  const int lines = axis == OUTER ? p->tile.k : role == A ? p->tile.m : p->tile.n;
  const int peers = role == A ? p->cluster.n : p->cluster.m;
  return (kiln_tiling){
      .shape = {axis_size(form, role, axis), lines_of(form, p, role), matrices_of(form, role, 0),
                outer->size},
      .stride_bytes = {map_stride(form, p, role, -1), map_stride(form, p, role, 0),
                       outer->stride_bytes},
      .box = {role == D ? p->chunk : LINE_BYTES / size, role == D ? 16 : lines / peers},
      .element_bytes = size,
      .to_tf32 = p->tf32 && role != D,
      .rank = MAP_RANK};
}

/* With each map as for a plain matrix. */
static inline void fill_hopper_args(const kiln_request *request, const gpu_design *design,
                                    kiln_schedule *out, hopper_args *args) {
  const kiln_params *p = request->params;
  const kiln_gemm_form *form = design->form;
  out->tensor_maps = p->store == STORE_TMA ? 3 : 2;
  fill_args(request->machine, design, out, &args->gemm);
  if (design->stream_k) {
    const stream_k_cut cut = cut_of(request->machine, design);
    args->stream_k = (stream_k){cut, kiln_extent_of(cut.tiles), kiln_extent_of(cut.span),
                                kiln_extent_of(cut.helped)};
  }
  for (int role = 0; role < out->tensor_maps; role++) {
    const map_batch outer = outer_batch_of(form, p, role);
    args->map[role].tiling = tiling_of(form, p, role, &outer);
    for (int axis = 1; axis < KILN_GEMM_BATCH_RANK; axis++)
      args->batch_steps[role][axis - 1] = (int)outer.steps[axis];
    if (is_mappable(form, p, role))
      rely_on(out, form, role, MAP_ALIGNMENT);
  }
  /* The launch that finishes stream-K's tiles reads whole vectors, where this kernel reads pairs.
   */
  for (int role = C; p->store == STORE_TMA && role < KILN_GEMM_ROLES; role++)
    if (form->tensor[role].name &&
        !(args->stream_k.is.finishes && args->gemm.data.tensor[role].vectorised))
      rely_on(out, form, role, 2 * kiln_type_size(form->tensor[role].type));
}

/* A cluster along K takes only one work tile. */
static inline void add_persistent_launches(const kiln_request *request, const gpu_design *design,
                                           const hopper_args *args, kiln_schedule *out) {
  const stream_k_cut *cut = &args->stream_k.is;
  const int64_t work =
      design->stream_k ? cut->whole_tiles + clusters_of(cut) : args->gemm.scheduler.work_tiles;
  add_launches(design,
               design->cluster[AXIS_K] > 1
                   ? work
                   : kiln_min(work, clusters_at_once(request->machine, design)),
               out);
  const int64_t vectors = cut->tiles * cluster_size(design) * (int64_t)tile_sum_bytes(design) / 16;
  if (cut->finishes)
    out->launches[out->launch_count++] =
        (kiln_launch){.kernel = FINISH_KERNEL,
                      .blocks = safe_blocks(vectors, design->threads),
                      .awaits_all = true};
}

#endif
