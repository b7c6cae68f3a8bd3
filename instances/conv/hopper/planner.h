/* The planner of every direction's Hopper instances. The including file defines `params`. */
#ifndef KILN_CONV_HOPPER_PLANNER_H
#define KILN_CONV_HOPPER_PLANNER_H

#include "conv/hopper/lowering.h"
#include "conv/planning.h"
#include "gemm/hopper/planning.h"

/* Limits of an im2col map of four axes. */
enum { MOST_STEP = 8, MOST_CORNER = 127, MOST_OFFSET = 255 };

/* Every stride but that of the contiguous channels must be a multiple of some bytes. */
static bool supports_layout(const kiln_conv_form *form, int role, int64_t channel_stride, int bytes,
                            kiln_why *why) {
  const kiln_gemm_tensor *tensor = &form->gemm.tensor[role];
  const kiln_conv_strides *of = &form->strides[role];
  KILN_REQUIRE(channel_stride == 1, "%s is not channels last: their stride is %" PRId64,
               tensor->name, channel_stride);
  const int64_t strides[] = {of->spatial[0], of->spatial[1], of->image, of->group,
                             of->channel == 1 ? of->tap_channel : of->channel};
  int64_t bits = tensor->alignment;
  for (size_t i = 0; i < sizeof strides / sizeof strides[0]; i++) {
    KILN_REQUIRE(strides[i] * kiln_type_size(tensor->type) < MOST_MAP_STRIDE,
                 "%s's stride of %" PRId64 " is too long for TMA", tensor->name, strides[i]);
    bits |= strides[i] * kiln_type_size(tensor->type);
  }
  KILN_REQUIRE(bits % bytes == 0, "%s's address and strides are aligned to %d bytes, not %d",
               tensor->name, (int)(bits & -bits), bytes);
  return true;
}

/* The axes of a map of the windows' tensor, or of the filters, after the channels. */
static void outer_axes(const kiln_conv_form *form, int role, int64_t sizes[3], int64_t strides[3]) {
  const kiln_conv_strides *of = &form->strides[role];
  const bool data = form->direction == KILN_CONV_DATA;
  for (int i = 0; i < 2; i++) {
    sizes[i + role] = role == B ? form->axis[i].filter
                      : data    ? form->axis[i].out
                                : form->axis[i].in;
    strides[i + role] = of->spatial[i];
  }
  sizes[role == A ? 2 : 0] =
      role == A ? form->images : form->groups * (data ? form->window_channels : form->gemm.n);
  strides[role == A ? 2 : 0] = role == A ? of->image : data ? of->tap_channel : of->channel;
}

static bool supports_map(const kiln_conv_form *form, int role, kiln_why *why) {
  const kiln_conv_strides *of = &form->strides[role];
  int64_t sizes[3], strides[3];
  outer_axes(form, role, sizes, strides);
  for (int i = 0; i < 3; i++)
    KILN_REQUIRE((strides[i] > 0 || sizes[i] == 1) && sizes[i] > 0 && sizes[i] <= MOST_IN_32_BITS,
                 "TMA cannot take %s's axis of size %" PRId64 " and stride %" PRId64,
                 form->gemm.tensor[role].name, sizes[i], strides[i]);
  const bool by_taps = role == B && form->direction == KILN_CONV_FORWARD;
  KILN_REQUIRE(role == A || (by_taps ? of->channel : of->tap_channel) != 1,
               "%s's filters have a stride of 1", form->gemm.tensor[role].name);
  return supports_layout(form, role, by_taps ? of->tap_channel : of->channel, MAP_ALIGNMENT, why);
}

static bool supports_windows(const kiln_conv_form *form, kiln_why *why) {
  const kiln_conv_axis *deep = &form->axis[2];
  KILN_REQUIRE(deep->in == 1 && deep->out == 1 && deep->filter == 1 && deep->pad == 0,
               "it takes 1 or 2 spatial axes, not 3");
  KILN_REQUIRE(form->gemm.batches > 0 && form->gemm.k > 0,
               "a size of 0 leaves nothing to multiply");
  KILN_REQUIRE(form->gemm.batch_shape[0] <= MOST_PHASES,
               "the strides make %" PRId64 " phases, more than %d", form->gemm.batch_shape[0],
               MOST_PHASES);
  KILN_REQUIRE(form->window_channels % CHANNEL_BLOCK == 0 ||
                   (form->groups == 1 && form->direction != KILN_CONV_WEIGHT),
               "with groups, and for dw, %s's %" PRId64 " channels must be a multiple of %d",
               form->gemm.tensor[A].name, form->window_channels, CHANNEL_BLOCK);
  KILN_REQUIRE(form->groups * form->window_channels <= MOST_IN_32_BITS,
               "there are too many channels for 32-bit indices");
  for (int i = 0; i < 2; i++) {
    const corners at = corners_of(form, i);
    KILN_REQUIRE(form->axis[i].stride <= MOST_STEP, "the stride %" PRId64 " is more than TMA's %d",
                 form->axis[i].stride, MOST_STEP);
    KILN_REQUIRE(kiln_max(at.first, at.last) <= MOST_CORNER &&
                     kiln_min(at.first, at.last) >= -MOST_CORNER && at.reach <= MOST_OFFSET,
                 "the padding, or the filter's span of %" PRId64 ", is too large for TMA",
                 at.reach + 1);
  }
  return supports_map(form, A, why);
}

/* What is not read through the windows or the filters' map. */
static bool supports_matrices(const kiln_conv_form *form, const kiln_gemm_form *gemm,
                              const params *p, kiln_why *why) {
  const char *result = gemm->tensor[D].name;
  if (form->direction == KILN_CONV_WEIGHT) {
    KILN_REQUIRE(has_packed_filters(form, D), "%s is not channels last and packed", result);
    KILN_REQUIRE(
        gemm->tensor[A].strides[DEPTH] > 0 && is_mappable(gemm, p, A),
        "dy is not channels last, with evenly spaced positions that are aligned to %d bytes",
        MAP_ALIGNMENT);
    return true;
  }
  const bool spreads = form->direction == KILN_CONV_DATA && p->store == STORE_DIRECT && !p->split;
  const bool strided =
      form->direction == KILN_CONV_DATA && form->axis[0].stride * form->axis[1].stride > 1;
  KILN_REQUIRE(!strided || (spreads && p->cluster.k == 1),
               "with a stride, only store = direct with a whole K can write dx");
  KILN_REQUIRE(!spreads || gemm->n % 4 == 0,
               "a group's %" PRId64 " channels of dx are not a multiple of 4", gemm->n);
  if (spreads)
    return supports_layout(form, D, form->strides[D].channel, 4 * kiln_type_size(p->d_type), why) &&
           supports_map(form, B, why);
  for (const kiln_gemm_tensor *t = &gemm->tensor[D]; t < gemm->tensor + KILN_GEMM_ROLES; t++)
    KILN_REQUIRE(t->strides[AXIS_M] != UNEVEN, "%s's positions are not evenly spaced", t->name);
  return supports_map(form, B, why);
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const params *p = request->params;
  const kiln_conv_form *form = request->form;
  if (!supports_types(&form->gemm, p->type, p->d_type, p->compute, why) ||
      !supports_windows(form, why))
    return false;
  const kiln_gemm_form gemm = lowered(form);
  const gpu_design design = design_for(request, &gemm);
  return supports_matrices(form, &gemm, p, why) &&
         supports_design(request->machine, &design, false, why) &&
         (p->store != STORE_TMA || supports_tma_store(&gemm, p, why));
}

/* The windows' tensor is read once from memory, and its taps from the cache. */
static double cost(const kiln_request *request) {
  const kiln_conv_form *form = request->form;
  const kiln_gemm_form gemm = lowered(form);
  const gpu_design design = design_for(request, &gemm);
  return kiln_overlap(time_of(request->machine, &design, splits_of(request->machine, &design)),
                      form->bytes / request->machine->bytes_per_us);
}

static size_t workspace(const kiln_request *request) {
  const kiln_gemm_form gemm = lowered(request->form);
  const gpu_design design = design_for(request, &gemm);
  return partials_bytes(request->machine, &design);
}

/* It keeps the box of the plain matrix that it replaces. */
static void retile(const kiln_conv_form *form, int role, kiln_tiling *tiling) {
  const bool data = form->direction == KILN_CONV_DATA;
  int64_t sizes[3], strides[3];
  outer_axes(form, role, sizes, strides);
  tiling->shape[0] = role == A ? form->groups * form->window_channels
                     : data    ? form->gemm.n
                               : form->window_channels;
  for (int i = 0; i < 3; i++) {
    tiling->shape[1 + i] = sizes[i];
    tiling->stride_bytes[i] = kiln_max(strides[i] * tiling->element_bytes, MAP_ALIGNMENT);
  }
  tiling->windows = role == A;
  for (int i = 0; i < 2 && tiling->windows; i++) {
    const corners at = corners_of(form, i);
    tiling->first[i] = (int32_t)at.first;
    tiling->last[i] = (int32_t)at.last;
    tiling->step[i] = data ? 1 : (uint32_t)form->axis[i].stride;
  }
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const params *p = request->params;
  const kiln_conv_form *form = request->form;
  const kiln_gemm_form gemm = lowered(form);
  const gpu_design design = design_for(request, &gemm);
  conv_args *args = (conv_args *)out->args;
  out->args_bytes = sizeof *args;
  fill_hopper_args(request, &design, out, &args->hopper);
  fill_windows(form, &args->windows);
  const bool weight = form->direction == KILN_CONV_WEIGHT;
  retile(form, A, &args->hopper.map[weight ? B : A].tiling);
  if (!weight)
    retile(form, B, &args->hopper.map[B].tiling);
  for (int role = A; role <= B; role++)
    rely_on(out, &gemm, role, MAP_ALIGNMENT);
  if (form->direction == KILN_CONV_DATA && p->store == STORE_DIRECT && !p->split)
    rely_on(out, &gemm, D, 4 * kiln_type_size(p->d_type));
  add_persistent_launches(request, &design, args->hopper.gemm.walk.jobs, out);
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *untyped) {
  hopper_args *args = untyped;
  const kiln_gemm_form gemm = lowered(request->form);
  bind_data(request, &gemm, binding, &args->gemm.data);
  for (int role = A; role <= D; role++)
    args->map[role].tiling.data = args->gemm.data.tensor[role].data;
  args->gemm.walk.partials = binding->workspace;
}

#define CONV_PLANNER                                                                               \
  {.supports = supports, .cost = cost, .workspace = workspace, .schedule = schedule, .bind = bind}

#endif
