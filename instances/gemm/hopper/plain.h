/* Planning for operands that are plain matrices, which are first copied if TMA cannot read them. */
#ifndef KILN_GEMM_HOPPER_PLAIN_H
#define KILN_GEMM_HOPPER_PLAIN_H

#include "gemm/hopper/planning.h"

static inline double realigned_bytes(const kiln_gemm_form *form, const kiln_params *p, int role) {
  return is_mappable(form, p, role) ? 0 : realigned_size(form, role, axis_of(p, role));
}

/* wgmma always works on 64 rows, so a narrow tile takes a short M as its N. Groups of rows are
 * always M. */
static inline const kiln_gemm_form *form_of(const kiln_request *request) {
  const kiln_params *p = request->params;
  const kiln_gemm_form *form = request->form;
  if (kiln_gemm_groups_of(form)->offsets.name)
    return kiln_gemm_groups_of(form)->axis == AXIS_N ? form->transposed : form;
  const bool narrow = p->store == STORE_DIRECT && p->tile.n < 64 && p->tile.m >= 64;
  const bool swaps = narrow && form->m < form->n && form->m <= p->tile.n &&
                     nearest_axis(form, B) == p->a_vector_dim &&
                     nearest_axis(form, A) == p->b_vector_dim;
  return swaps ? form->transposed : form;
}

static inline bool supports_operand(const kiln_gemm_form *form, const kiln_params *p, int role,
                                    kiln_why *why) {
  const int axis = axis_of(p, role);
  const char *name = form->tensor[role].name;
  for (int each = OUTER; each <= DEPTH; each++)
    KILN_REQUIRE(form->tensor[role].strides[each] > 0 || axis_size(form, role, each) <= 1,
                 "%s broadcasts along %s, which TMA cannot", name, axis_name(form, role, each));
  /* wgmma reads all but 16-bit types only K-major, and groups have few layouts, so there the copy
   * also transposes. */
  KILN_REQUIRE(nearest_axis(form, role) == axis || kiln_type_bits(p->type) != 16 ||
                   kiln_gemm_groups_of(form)->offsets.name,
               "%s is nearest along %s, not %s", name, axis_name(form, role, !axis),
               axis_name(form, role, axis));
  KILN_REQUIRE(realigned_bytes(form, p, role) / 16 <= MOST_IN_32_BITS,
               "%s must be realigned for TMA, and its %.0f bytes are too many", name,
               realigned_bytes(form, p, role));
  return true;
}

static inline bool supports_batch(const kiln_gemm_form *form, const kiln_params *p, kiln_why *why) {
  for (int role = A; form->batch_rank > 2 && role <= (p->store == STORE_TMA ? D : B); role++)
    KILN_REQUIRE(outer_batch_of(form, p, role).size <= INT32_MAX,
                 "the strides of %s's batch have too small a common divisor for TMA",
                 form->tensor[role].name);
  return true;
}

static inline double copied_bytes(const kiln_gemm_form *form, const kiln_params *p) {
  return realigned_bytes(form, p, A) + realigned_bytes(form, p, B);
}

static inline size_t plain_workspace(const kiln_request *request) {
  const gpu_design design = design_for(request, form_of(request));
  return realigned_workspace(copied_bytes(design.form, request->params)) +
         partials_bytes(request->machine, &design);
}

static inline bool is_streamed(const kiln_machine *machine, const gpu_design *design, int role) {
  const kiln_gemm_form *form = design->form;
  const int64_t matrices = all_matrices(form, role);
  const double bytes = (double)axis_size(form, role, OUTER) * (double)form->k * (double)matrices *
                       kiln_type_size(form->tensor[role].type);
  return tiles_along(design, !role) == 1 && matrices == form->batches &&
         2 * bytes > (double)machine->cache_bytes;
}

static inline double copying_time(const kiln_request *request, const kiln_gemm_form *form) {
  return realigning_time(request->machine, copied_bytes(form, request->params));
}

/* Everything but the launches that multiply. */
static inline void fill_plain_args(const kiln_request *request, const gpu_design *design,
                                   kiln_schedule *out, plain_args *args) {
  const kiln_params *p = request->params;
  fill_hopper_args(request, design, out, &args->hopper);
  for (int role = A; role <= B; role++) {
    args->realign[role] = realignment_of(design->form, role, axis_of(p, role),
                                         realigned_bytes(design->form, p, role));
    args->hopper.streamed[role] = is_streamed(request->machine, design, role);
  }
  add_realign_launch(request->machine, p->block, args->realign, out);
}

static inline void bind_plain(const kiln_request *request, const kiln_binding *binding,
                              void *untyped) {
  plain_args *args = untyped;
  bind_data(request, form_of(request), binding, &args->hopper.gemm.data);
  for (int role = A; role <= D; role++)
    args->hopper.map[role].tiling.data = args->hopper.gemm.data.tensor[role].data;
  args->hopper.gemm.partials.data = place_realigned(args->realign, binding->workspace);
  for (int role = A; role <= B; role++)
    if (args->realign[role].vectors)
      args->hopper.map[role].tiling.data = args->realign[role].to;
}

#endif
