#include "elementwise/general/args.h"
#include "elementwise/sides.h"
#include "elementwise/traffic.h"

/* How the problem is cut into tiles. See general_args. */
typedef struct tiling {
  int kernel, chunk, thread_elements;
  kiln_type compute;
  bool transposes;
  sides both; /* if it does */
  int64_t size[2], tiles_along[2], tiles;
  int log2[2];
} tiling;

static int threads_of(const kiln_request *request) {
  return ((const kiln_params *)request->params)->block_threads;
}

/* A copy gives the same result in any type that holds its input, and f32 is the fastest. */
static kiln_type compute_of(const kiln_request *request) {
  const problem_form *form = request->form;
  const bool exact = is_copy(request->function) && kiln_type_holds(KILN_F32, form->tensor[0].type);
  return exact ? KILN_F32 : form->compute;
}

static int kernel_of(const problem_form *form, kiln_type compute) {
  bool narrow = compute == KILN_F32 && fits_index(form, 0, NULL);
  for (int t = 0; t < form->tensors; t++)
    narrow &= element_size(form, t) <= (int)sizeof(float);
  return narrow ? KERNEL_RUN : KERNEL_RUN_WIDE;
}

/* Of the shortest side of a tile that covers `size`. */
static int covering_log2(int64_t size) {
  return size <= 4 ? 2 : 64 - __builtin_clzll((uint64_t)size - 1);
}

static tiling cut(const problem_form *form, tiling by, int log2_a, int log2_b) {
  by.size[SIDE_A] = by.transposes ? by.both.a.size : 1;
  by.size[SIDE_B] = by.transposes ? by.both.b.size : form->elements;
  by.log2[SIDE_A] = log2_a;
  by.log2[SIDE_B] = log2_b;
  by.tiles = by.transposes ? batch_of(form, &by.both) : 1;
  for (int side = SIDE_A; side <= SIDE_B; side++) {
    by.tiles_along[side] = kiln_ceil_div(by.size[side], (int64_t)1 << by.log2[side]);
    by.tiles *= by.tiles_along[side];
  }
  return by;
}

static tiling tiling_of(const kiln_request *request) {
  /* Past this, tiles that are mostly empty cost more than a walk in the output's order. */
  const double most_padding = 4;
  const problem_form *form = request->form;
  tiling by = {.compute = compute_of(request)};
  by.kernel = kernel_of(form, by.compute);
  by.chunk = chunk_of(by.kernel);
  by.thread_elements = by.chunk * chunks_of(by.kernel, form->tensors);
  const int tile = threads_of(request) * by.thread_elements, log2 = __builtin_ctz((unsigned)tile);
  const tiling linear = cut(form, by, 0, log2);
  const int half = log2 / 2;
  by.transposes = form->elements > 0 &&
                  find_sides(form, 1 << half, 1 << (log2 - half), SIDE_AXES, &by.both, NULL);
  if (!by.transposes)
    return linear;
  /* A square, unless a side is shorter than that. */
  const int log2_b = (int)kiln_min(covering_log2(by.both.b.size),
                                   log2 - kiln_min(covering_log2(by.both.a.size), half));
  by = cut(form, by, log2 - log2_b, log2_b);
  return (double)by.tiles * tile <= most_padding * (double)form->elements ? by : linear;
}

static bool reads_along_a(const problem_form *form, const tiling *by, int t) {
  return by->transposes && is_transposed(form, &by->both, t);
}

static axis_order chunk_order(const problem_form *form, const tiling *by, int t) {
  if (!by->transposes)
    return natural_order(form);
  return order_along(form, reads_along_a(form, by, t) ? &by->both.a : &by->both.b);
}

static elementwise_access access_of(const problem_form *form, const tiling *by, int t) {
  const axis_order order = chunk_order(form, by, t);
  if (fits_splat(form, t, order, by->chunk, true))
    return ACCESS_SPLAT;
  return fits_vector(form, t, order, by->chunk, true, NULL) ? ACCESS_WIDE : ACCESS_GATHER;
}

/* The axes in the order in which elements are numbered. */
static axis_order numbering_of(const problem_form *form, const tiling *by) {
  if (!by->transposes)
    return natural_order(form);
  axis_order order = {0};
  for (int i = 0; i < by->both.b.rank; i++)
    order.axis[order.count++] = by->both.b.axis[i];
  for (int i = 0; i < by->both.a.rank; i++)
    order.axis[order.count++] = by->both.a.axis[i];
  for (int i = 0; i < form->rank; i++)
    if (!(by->both.taken >> i & 1))
      order.axis[order.count++] = i;
  return order;
}

/* One tensor's axes in that order, with neighbours merged where its own strides allow. */
typedef struct merged_axes {
  int rank;
  int64_t size[KILN_MAX_RANK], step[KILN_MAX_RANK];
} merged_axes;

static merged_axes axes_of(const problem_form *form, const tiling *by, int t) {
  const axis_order order = numbering_of(form, by);
  merged_axes axes = {0};
  int64_t continued = 0; /* the stride with which an axis would continue the one before */
  for (int i = 0; i < order.count; i++) {
    const int64_t size = form->shape[order.axis[i]],
                  stride = form->tensor[t].strides[order.axis[i]];
    if (i == 0 || stride != continued) {
      axes.size[axes.rank] = 1;
      axes.step[axes.rank++] = stride - continued;
    }
    axes.size[axes.rank - 1] *= size;
    continued = size * stride;
  }
  return axes;
}

/* For one element of a tensor, apart from its conversion. */
static double access_instructions(const problem_form *form, const tiling *by, int t) {
  const bool gathers = access_of(form, by, t) == ACCESS_GATHER;
  const double per_axis = by->kernel == KERNEL_RUN ? 5 : 18;
  const double per_access = per_axis * axes_of(form, by, t).rank + (gathers ? 8 : 2);
  return per_access / (gathers ? 1 : by->chunk) + (reads_along_a(form, by, t) ? 6 : 0);
}

/* Tiles move whole sectors but for each run's ends. A scattered store writes each sector in parts.
 */
static double traffic_of(const problem_form *form, const tiling *by) {
  double bytes = by->transposes ? 0 : linear_bytes(form, 32, 256);
  for (int t = 0; t < form->tensors; t++) {
    const int side = reads_along_a(form, by, t) ? SIDE_A : SIDE_B;
    const elementwise_access access = access_of(form, by, t);
    if (by->transposes) {
      const int64_t run =
          kiln_min(run_of(form, t, chunk_order(form, by, t), 1, NULL), 1 << by->log2[side]);
      const double ends = access == ACCESS_SPLAT ? 0 : 12;
      bytes += tensor_bytes(form, t) * (1 + ends / (double)(run * element_size(form, t)));
    }
    if (t >= form->inputs && access == ACCESS_GATHER)
      bytes += tensor_bytes(form, t) * (by->chunk - 1);
  }
  return bytes;
}

static int staged_bytes(const tiling *by) {
  const int value_bytes = by->kernel == KERNEL_RUN ? sizeof(float) : sizeof(int64_t);
  return by->transposes ? (((1 << by->log2[SIDE_B]) + 1) << by->log2[SIDE_A]) * value_bytes : 0;
}

static double cost(const kiln_request *request) {
  const problem_form *form = request->form;
  const tiling by = tiling_of(request);
  double per_element = arithmetic_of(request) + (80 + 60.0 * form->tensors) / by.thread_elements;
  for (int t = 0; t < form->tensors; t++)
    per_element += access_instructions(form, &by, t);
  const int threads = threads_of(request);
  const kiln_gpu_work work = {.bytes = traffic_of(form, &by),
                              .instructions =
                                  (double)by.tiles * threads * by.thread_elements * per_element,
                              .blocks = (double)by.tiles,
                              .threads = threads,
                              .shared_bytes = staged_bytes(&by)};
  /* It waits for one input after another, so it never quite matches a tuned instance. */
  const double input_us = 0.3, slowdown = 1.1;
  describe_problem(request, work.bytes);
  return input_us * form->inputs + slowdown * kiln_gpu_time(request, work);
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  _Static_assert(sizeof(general_args) <= KILN_MAX_ARGS_BYTES, "the argument fits");
  const problem_form *form = request->form;
  const tiling by = tiling_of(request);
  general_args *args = (general_args *)out->args;
  args->compute = by.compute;
  args->tiles = by.tiles;
  for (int side = SIDE_A; side <= SIDE_B; side++) {
    args->tile_log2[side] = by.log2[side];
    args->size[side] = by.size[side];
    args->tiles_along[side] = kiln_extent_of(by.tiles_along[side]);
  }
  for (int t = 0; t < form->tensors; t++) {
    const merged_axes axes = axes_of(form, &by, t);
    args->tensor[t] = (general_tensor){.type = form->tensor[t].type,
                                       .element_bytes = element_size(form, t),
                                       .access = access_of(form, &by, t),
                                       .transposed = reads_along_a(form, &by, t),
                                       .rank = (int16_t)axes.rank};
    for (int i = 0; i < axes.rank; i++)
      args->tensor[t].axis[i] = (struct general_axis){axes.step[i], kiln_extent_of(axes.size[i])};
  }
  out->launches[out->launch_count++] = (kiln_launch){.kernel = by.kernel,
                                                     .blocks = by.tiles,
                                                     .shared_bytes = staged_bytes(&by),
                                                     .awaits_all = true};
}

/* The plan relies on no alignment. A run whose pointer has less than was described is only slower.
 */
static void bind(const kiln_request *request, const kiln_binding *binding, void *untyped) {
  const problem_form *form = request->form;
  general_args *args = untyped;
  bind_data(request, binding, &args->data);
  const int chunk = chunk_of(kernel_of(form, args->compute));
  for (int t = 0; t < form->tensors; t++) {
    const int bytes = chunk * element_size(form, t);
    if (args->tensor[t].access == ACCESS_WIDE && (uintptr_t)args->data.tensor[t] % bytes != 0)
      args->tensor[t].access = ACCESS_GATHER;
  }
}

const kiln_planner KILN_PLANNER = {.supports = kiln_supports_everything,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind,
                                   .args_bytes = offsetof(general_args, tensor),
                                   .tensor_bytes = sizeof(general_tensor)};
