/* The rules, the argument and the binding that BatchNorm's planners share. */
#ifndef KILN_BATCHNORM_PLANNING_H
#define KILN_BATCHNORM_PLANNING_H

#include <string.h>

#include "batchnorm/args.h"
#include "common/cost.h"

typedef kiln_batchnorm_form problem_form;

#define EACH_TENSOR(role, form, limit)                                                             \
  for (int role = 0; (role) < (limit); (role)++)                                                   \
    if ((form)->tensor[role].name)

static inline bool along_m(const kiln_params *p) {
  return p->vector_dim == 0;
}

static inline bool writes(const problem_form *form) {
  return form->tensor[KILN_BN_RESULT].name;
}

/* What a tuned instance needs of any problem, for the roles below `roles`. */
static inline bool has_types(const problem_form *form, const kiln_params *p, int roles,
                             kiln_why *why) {
  KILN_REQUIRE(form->states == 0, "step=merge is left to the general instance");
  EACH_TENSOR (role, form, roles) {
    const kiln_type wanted = type_by_role(role, p->x_type, p->dy_type, p->result_type,
                                          p->scale_type, p->grad_type, p->stat_type);
    KILN_REQUIRE(form->tensor[role].type == wanted, "%s is %s, not %s", form->tensor[role].name,
                 kiln_type_name(form->tensor[role].type), kiln_type_name(wanted));
  }
  KILN_REQUIRE(form->compute == p->compute_type, "the problem computes in %s, not %s",
               kiln_type_name(form->compute), kiln_type_name(p->compute_type));
  return true;
}

/* Whether a tensor's elements are consecutive along the fastest kept or reduced axis. */
static inline bool is_contiguous(const kiln_batchnorm_tensor *tensor, bool kept, kiln_why *why) {
  const int64_t stride = kept ? tensor->m_strides[0] : tensor->k_strides[0];
  KILN_REQUIRE(stride == 1, "%s has the stride %" PRId64 " along %s, not 1", tensor->name, stride,
               kept ? "M" : "K");
  return true;
}

static inline double tensor_bytes(const problem_form *form, int role) {
  return (double)form->m.size * (double)form->k.size * kiln_type_size(form->tensor[role].type);
}

/* Of one element of each M x K input. */
static inline double element_bytes(const problem_form *form) {
  double bytes = 0;
  EACH_TENSOR (role, form, KILN_BN_SCALE)
    bytes += role == KILN_BN_RESULT ? 0 : kiln_type_size(form->tensor[role].type);
  return bytes;
}

/* How an algorithm cuts a problem. See batchnorm_args. */
typedef struct grid {
  int64_t padded_plane, k, tiles, steps, groups;
} grid;

/* One group, so far. Even an empty K has a step. */
static inline grid grid_of(const problem_form *form, int64_t padded_plane, int64_t tile_m,
                           int64_t tile_k) {
  const int64_t k = form->k.size / kiln_max(form->k.shape[0], 1) * padded_plane;
  return (grid){padded_plane, k, kiln_ceil_div(form->m.size, tile_m),
                kiln_max(kiln_ceil_div(k, tile_k), 1), 1};
}

/* Of one kind of partial result, with so many fields. */
static inline size_t partial_bytes(const problem_form *form, const kiln_params *p, grid cut,
                                   int fields) {
  /* The CPU's frame works in f64. */
  const int field_bytes = p->block_threads ? kiln_type_size(p->acc_type) : (int)sizeof(double);
  return (size_t)kiln_round_up(form->m.size * cut.groups * fields * field_bytes, 16);
}

static inline size_t state_bytes(const problem_form *form, const kiln_params *p, grid cut) {
  return form->measures ? partial_bytes(form, p, cut, 3) : 0;
}

static inline size_t workspace_of(const problem_form *form, const kiln_params *p, grid cut) {
  return state_bytes(form, p, cut) + (form->sums ? partial_bytes(form, p, cut, 2) : 0);
}

static inline batchnorm_args *fill_args(const problem_form *form, const kiln_params *p, grid cut,
                                        kiln_schedule *out) {
  _Static_assert(sizeof(batchnorm_args) <= KILN_MAX_ARGS_BYTES, "the argument fits");
  batchnorm_args *args = (batchnorm_args *)out->args;
  *args = (batchnorm_args){.m = form->m.size,
                           .k = cut.k,
                           .plane = kiln_extent_of(form->k.shape[0]),
                           .steps = cut.steps,
                           .groups = cut.groups,
                           .rounds = kiln_ceil_div(cut.steps, cut.groups),
                           .tiles = kiln_extent_of(cut.tiles),
                           .states = form->states,
                           .count = (double)form->k.size,
                           .per_count = form->k.size > 0 ? 1 / (double)form->k.size : 0,
                           .m_rank = form->m.rank,
                           .k_rank = form->k.rank,
                           .compute = form->compute,
                           .measures = form->measures,
                           .sums = form->sums,
                           .writes = writes(form),
                           .frozen = form->frozen,
                           .biased_running_var = form->biased_running_var,
                           .state_bytes = (int64_t)state_bytes(form, p, cut),
                           .state_field_stride = form->tensor[KILN_BN_STATE].k_strides[0],
                           .state_stride = form->tensor[KILN_BN_STATE].k_strides[1]};
  for (int i = 0; i < KILN_MAX_RANK; i++) {
    args->m_extents[i] = kiln_extent_of(form->m.shape[i]);
    args->k_extents[i] = kiln_extent_of(i == 0 ? cut.padded_plane : form->k.shape[i]);
  }
  for (int role = 0; role < KILN_BN_ROLES; role++) {
    /* So that one that is absent still has a size. */
    args->type[role] = form->tensor[role].name ? form->tensor[role].type : KILN_F32;
    memcpy(args->m_strides[role], form->tensor[role].m_strides, sizeof args->m_strides[role]);
    if (role < KILN_BN_SCALE)
      memcpy(args->k_strides[role], form->tensor[role].k_strides, sizeof args->k_strides[role]);
  }
  return args;
}

/* Each launch after the first loads what it can while it waits for the partial results. */
static inline void add_launch(kiln_schedule *out, int kernel, int64_t blocks) {
  out->launches[out->launch_count++] =
      (kiln_launch){.kernel = kernel, .blocks = blocks, .overlaps = true};
}

static inline void bind_data(const kiln_request *request, const kiln_binding *binding,
                             void *untyped) {
  const problem_form *form = request->form;
  batchnorm_args *args = untyped;
  EACH_TENSOR (role, form, KILN_BN_ROLES) {
    const kiln_batchnorm_tensor *tensor = &form->tensor[role];
    args->data[role] = tensor->is_output ? binding->outputs[tensor->place]
                                         : (void *)binding->inputs[tensor->place];
  }
  args->workspace = binding->workspace;
  args->eps = binding->scalars[0];
  args->momentum = form->function_scalar > 1 ? binding->scalars[1] : 0;
  for (int i = 0; i < request->function->scalar_count; i++)
    args->function_scalars[i] = binding->scalars[form->function_scalar + i];
}

/* What the measured correction is told of any problem and instance. */
static inline void describe_problem(const kiln_request *request) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  const kiln_batchnorm_tensor *x = &form->tensor[KILN_BN_X];
  kiln_trait(request, "cache_share",
             64 * tensor_bytes(form, KILN_BN_X) / (double)request->machine->cache_bytes);
  kiln_trait(request, "element_bytes", kiln_type_size(x->type));
  kiln_trait(request, "channels", (double)form->m.size);
  kiln_trait(request, "values", (double)form->k.size);
  kiln_trait(request, "run", (double)(x->m_strides[0] == 1 ? form->m : form->k).shape[0]);
  kiln_trait(request, "channels_last", x->m_strides[0] == 1);
  kiln_trait(request, "passes", form->measures + form->sums + writes(form));
  kiln_trait(request, "backward", p->backward);
  kiln_trait(request, "general", p->general);
  kiln_trait(request, "along_m", along_m(p));
}

#endif
