/* The rules and the costs that BatchNorm's GPU planners share. */
#ifndef KILN_BATCHNORM_GPU_PLANNING_H
#define KILN_BATCHNORM_GPU_PLANNING_H

#include "batchnorm/planning.h"

/* Past this many steps, one thread's sums would gather too much rounding error. */
enum { MOST_ROUNDS = 1024 };

static inline int width_of(const params *p, int role) {
  if (role >= KILN_BN_SCALE)
    return role <= KILN_BN_INV_STD || role == KILN_BN_COUNT ? p->channel_vector : 1;
  return role == KILN_BN_DY       ? p->dy_vector
         : role == KILN_BN_RESULT ? p->result_vector
                                  : p->x_vector;
}

static inline bool is_vectorised(const problem_form *form, const params *p, int role) {
  return width_of(p, role) > 1 && (role < KILN_BN_SCALE || !form->tensor[role].is_output);
}

static inline grid gpu_grid(const kiln_request *request) {
  const problem_form *form = request->form;
  const params *p = request->params;
  const int64_t plane = form->k.shape[0];
  /* A ragged plane may start anywhere in its first chunk that the strides allow. */
  int64_t starts = p->chunk;
  for (int i = 0; i < KILN_MAX_RANK; i++)
    starts |=
        form->tensor[KILN_BN_X].m_strides[i] | (i > 0 ? form->tensor[KILN_BN_X].k_strides[i] : 0);
  const int64_t padded =
      p->ragged ? kiln_round_up(plane + p->chunk - (starts & -starts), p->chunk) : plane;
  grid cut =
      grid_of(form, padded, (int64_t)p->threads.m * p->slice.m, (int64_t)p->threads.k * p->slice.k);
  if (p->per_unit > 0) {
    const int64_t wanted = (int64_t)p->per_unit * request->machine->units / kiln_max(cut.tiles, 1);
    const int64_t rounds = kiln_min(kiln_ceil_div(cut.steps, kiln_max(wanted, 1)),
                                    p->general ? INT64_MAX : MOST_ROUNDS);
    cut.groups = kiln_ceil_div(cut.steps, rounds);
  }
  return cut;
}

/* Every stride but the vector axis's must keep a vector aligned; where it is ragged, must leave it
 * as far from aligned as x's does. */
static inline bool fits_vectors(const problem_form *form, const params *p, int role,
                                kiln_why *why) {
  const kiln_batchnorm_tensor *tensor = &form->tensor[role], *x = &form->tensor[KILN_BN_X];
  const int width = width_of(p, role), bytes = width * kiln_type_size(tensor->type);
  if (!is_contiguous(tensor, along_m(p), why))
    return false;
  KILN_REQUIRE(tensor->alignment % bytes == 0,
               "%s is aligned to %d bytes, less than its vector's %d", tensor->name,
               tensor->alignment, bytes);
  for (int i = 0; i < 2 * KILN_MAX_RANK; i++) {
    const bool kept = i < KILN_MAX_RANK;
    const int axis = i % KILN_MAX_RANK;
    if (axis >= (kept ? form->m : form->k).rank || (kept ? form->m : form->k).shape[axis] == 1 ||
        (axis == 0 && kept == along_m(p)))
      continue;
    const int64_t stride = (kept ? tensor->m_strides : tensor->k_strides)[axis],
                  of_x = (kept ? x->m_strides : x->k_strides)[axis];
    KILN_REQUIRE(p->ragged || stride % width == 0,
                 "%s has the stride %" PRId64 ", which is not a multiple of its vector = %d",
                 tensor->name, stride, width);
    KILN_REQUIRE(!p->ragged || (stride - of_x) % width == 0,
                 "%s has the stride %" PRId64 " where x has %" PRId64
                 ", so their vectors of %d do not line up",
                 tensor->name, stride, of_x, width);
  }
  return true;
}

static inline bool fits_ragged(const problem_form *form, const params *p, kiln_why *why) {
  KILN_REQUIRE(form->k.size > 0, "K is empty");
  EACH_TENSOR (role, form, KILN_BN_SCALE) {
    const kiln_batchnorm_tensor *tensor = &form->tensor[role];
    KILN_REQUIRE(width_of(p, role) == p->chunk, "its vectors differ in width");
    KILN_REQUIRE(tensor->is_output || tensor->span % p->chunk == 0,
                 "%s spans %" PRId64 " elements, so its last vector of %d would pass its end",
                 tensor->name, tensor->span, p->chunk);
  }
  return true;
}

/* A kernel computes, but never uses, the offsets of up to a tile past the end. */
static inline bool fits_index(const problem_form *form, grid cut, kiln_why *why) {
  const int64_t limit = INT32_MAX - (1 << 20);
  KILN_REQUIRE(cut.k <= limit && form->m.size <= limit,
               "M = %" PRId64 " or K = %" PRId64 " is more than the %" PRId64 " of a 32-bit index",
               form->m.size, cut.k, limit);
  EACH_TENSOR (role, form, KILN_BN_ROLES)
    KILN_REQUIRE(form->tensor[role].span <= limit,
                 "%s spans %" PRId64 " elements, more than the %" PRId64 " of a 32-bit index",
                 form->tensor[role].name, form->tensor[role].span, limit);
  return true;
}

static inline bool fits_tiling(const kiln_request *request, kiln_why *why) {
  const problem_form *form = request->form;
  const params *p = request->params;
  if (p->general)
    return true;
  if (!has_types(form, p, why))
    return false;
  KILN_REQUIRE(form->k.rank <= p->rank,
               "%d reduced axes are left after merging, more than rank = %d", form->k.rank,
               p->rank);
  KILN_REQUIRE(form->m.rank <= p->kept_rank,
               "%d kept axes are left after merging, more than kept_rank = %d", form->m.rank,
               p->kept_rank);
  const int64_t run = (along_m(p) ? form->m : form->k).shape[0];
  KILN_REQUIRE(p->ragged || run % p->chunk == 0,
               "the fastest axis of %s has %" PRId64
               " elements, which is not a multiple of vector = %d",
               along_m(p) ? "M" : "K", run, p->chunk);
  EACH_TENSOR (role, form, KILN_BN_ROLES)
    if (is_vectorised(form, p, role) && !fits_vectors(form, p, role, why))
      return false;
  return (!p->ragged || fits_ragged(form, p, why)) &&
         (p->index != 0 || fits_index(form, gpu_grid(request), why));
}

static inline void fill_gpu_args(const kiln_request *request, grid cut, kiln_schedule *out) {
  const problem_form *form = request->form;
  fill_args(form, request->params, cut, out);
  EACH_TENSOR (role, form, KILN_BN_ROLES) {
    const kiln_batchnorm_tensor *tensor = &form->tensor[role];
    if (is_vectorised(form, request->params, role))
      (tensor->is_output ? out->output_alignment : out->input_alignment)[tensor->place] =
          width_of(request->params, role) * kiln_type_size(tensor->type);
  }
}

#endif
