/* The planner of the kernels whose threads gather the windows. The including file has defined
 * `params`, and included the kernel's design.h. */
#ifndef KILN_CONV_GPU_PLANNER_H
#define KILN_CONV_GPU_PLANNER_H

#include "conv/gpu/args.h"

/* What is fastest along the axis of a factor that the instance's threads go along. */
typedef struct reading {
  int64_t size, stride;
} reading;

static reading reading_of(const kiln_request *request, int role) {
  const params *p = request->params;
  const kiln_conv_form *form = request->form;
  const kiln_conv_strides *of = &form->strides[role];
  const bool along_k = (role == A ? p->a_vector_dim : p->b_vector_dim) == DEPTH;
  const bool weight = form->direction == KILN_CONV_WEIGHT;
  if (role == A ? along_k == weight : along_k && weight)
    return (reading){form->axis[0].positions, of->spatial[0]};
  if (role == B && !along_k)
    return (reading){form->gemm.n, of->channel};
  return (reading){form->window_channels, role == A ? of->channel : of->tap_channel};
}

/* The bytes that every run along one stride, which is 1, starts at a multiple of. */
static int run_alignment(const kiln_conv_form *form, int role, bool along_taps) {
  const kiln_conv_strides *of = &form->strides[role];
  const int64_t strides = of->spatial[0] | of->spatial[1] | of->spatial[2] | of->image | of->group |
                          (along_taps ? of->channel : of->tap_channel);
  const int64_t bits =
      strides * kiln_type_size(form->gemm.tensor[role].type) | form->gemm.tensor[role].alignment;
  return (int)(bits & -bits);
}

static bool supports_vectors(const kiln_request *request, int role, kiln_why *why) {
  const params *p = request->params;
  const kiln_conv_form *form = request->form;
  const char *name = form->gemm.tensor[role].name, key = role == A ? 'a' : 'b';
  const int width = vector_of(request, role), bytes = width * kiln_type_size(p->type);
  const reading by = reading_of(request, role);
  if (width == 1)
    return true;
  KILN_REQUIRE(by.stride == 1,
               "%c_vector = %d needs %s's channels to have the stride 1, not %" PRId64, key, width,
               name, by.stride);
  KILN_REQUIRE(by.size % width == 0,
               "a group's %" PRId64 " channels of %s are not a multiple of %c_vector = %d", by.size,
               name, key, width);
  const int alignment = run_alignment(form, role, role == B && p->b_vector_dim == DEPTH);
  KILN_REQUIRE(alignment >= bytes,
               "%s's address and strides are aligned to %d bytes, and %c_vector = %d needs %d",
               name, alignment, key, width, bytes);
  return true;
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const params *p = request->params;
  const kiln_conv_form *form = request->form;
  if (!supports_types(&form->gemm, p->type, p->d_type, p->compute, why))
    return false;
  const bool wide = p->index != 0;
  for (int i = 0; i < KILN_CONV_RANK; i++) {
    const kiln_conv_axis *axis = &form->axis[i];
    KILN_REQUIRE(i < p->axes ||
                     (axis->in == 1 && axis->out == 1 && axis->filter == 1 && axis->pad == 0),
                 "it takes %d spatial axes, not %d", p->axes, i + 1);
    KILN_REQUIRE(axis->phases <= TABLED_PHASES, "the stride %" PRId64 " is more than %d",
                 axis->stride, TABLED_PHASES);
    const int64_t padded =
        axis->in + axis->pad + axis->out * axis->stride + axis->filter * axis->dilation;
    KILN_REQUIRE(wide || padded <= MOST_IN_32_BITS,
                 "a padded size is too large for 32-bit indices");
  }
  KILN_REQUIRE(wide || form->longest_span <= MOST_IN_32_BITS,
               "a tensor spans %" PRId64 " elements, too many for 32-bit indices",
               form->longest_span);
  const gpu_design design = design_of(request);
  return supports_vectors(request, A, why) && supports_vectors(request, B, why) &&
         supports_design(request->machine, &design, wide, why);
}

/* A load costs more instructions than a plain GEMM's, and more again if its neighbours are far. */
static double cost(const kiln_request *request) {
  const kiln_conv_form *form = request->form;
  gpu_design design = design_of(request);
  for (int role = A; role <= B; role++) {
    const reading by = reading_of(request, role);
    const double each = (role == A ? 20 : 6) + 2 * fmin((double)by.stride, 24);
    const double more_us = each * design.tile[role] * design.tile[AXIS_K] /
                           vector_of(request, role) / request->machine->instructions_per_us;
    design.step_us += more_us;
    design.step_latency_us += more_us;
  }
  return kiln_overlap(time_of(request->machine, &design, splits_of(request->machine, &design)),
                      form->bytes / request->machine->bytes_per_us);
}

static size_t workspace(const kiln_request *request) {
  const gpu_design design = design_of(request);
  return partials_bytes(request->machine, &design);
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const kiln_conv_form *form = request->form;
  const gpu_design design = design_of(request);
  conv_args *args = (conv_args *)out->args;
  out->args_bytes = sizeof *args;
  fill_args(request->machine, &design, out, &args->gemm);
  args->geometry = geometry_of(form);
  for (int role = 0; role < KILN_GEMM_ROLES; role++) {
    gemm_tensor *tensor = &args->gemm.data.tensor[role];
    const int width = role <= B ? vector_of(request, role) : design.run;
    const int bytes = (int)kiln_min(16, width * kiln_type_size(tensor->type));
    tensor->strides[AXIS_N] = form->strides[role].channel;
    tensor->whole =
        role > B && tensor->strides[AXIS_N] == 1 && run_alignment(form, role, false) >= bytes;
    if (role <= B || tensor->whole)
      rely_on(out, &form->gemm, role, bytes);
  }
  add_launches(&design, args->gemm.walk.jobs, out);
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *untyped) {
  conv_args *args = untyped;
  bind_data(request, request->form, binding, &args->gemm.data);
  args->gemm.walk.partials = binding->workspace;
}

#define CONV_PLANNER                                                                               \
  {.supports = supports, .cost = cost, .workspace = workspace, .schedule = schedule, .bind = bind}

#endif
