/* The rules and the costs that BatchNorm's GPU planners share. */
#ifndef KILN_BATCHNORM_GPU_PLANNING_H
#define KILN_BATCHNORM_GPU_PLANNING_H

#include "batchnorm/planning.h"

/* Past this many steps, one thread's sums would gather too much rounding error. */
enum { MOST_ROUNDS = 1024 };

/* The same for the groups' partial results that one thread adds up. */
enum { MOST_PARTIALS = 65536 };

static inline int width_of(const kiln_params *p, int role) {
  if (role >= KILN_BN_SCALE)
    return role <= KILN_BN_INV_STD || role == KILN_BN_COUNT ? p->channel_vector : 1;
  return role == KILN_BN_DY       ? p->dy_vector
         : role == KILN_BN_RESULT ? p->result_vector
                                  : p->x_vector;
}

static inline bool is_vectorised(const problem_form *form, const kiln_params *p, int role) {
  return width_of(p, role) > 1 && (role < KILN_BN_SCALE || !form->tensor[role].is_output);
}

/* Folded: a row of a tile is this many chunks, */
static inline int64_t row_chunks(const problem_form *form, const kiln_params *p) {
  return p->threads.m * form->k.shape[0] / p->chunk;
}

/* and the block covers this many rows at once. */
static inline int64_t folded_rows(const problem_form *form, const kiln_params *p) {
  return p->block / row_chunks(form, p);
}

static inline grid gpu_grid(const kiln_request *request) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  const int64_t plane = form->k.shape[0];
  /* A ragged plane may start anywhere in its first chunk that the strides allow. */
  int64_t starts = p->chunk;
  for (int i = 0; i < KILN_MAX_RANK; i++)
    starts |=
        form->tensor[KILN_BN_X].m_strides[i] | (i > 0 ? form->tensor[KILN_BN_X].k_strides[i] : 0);
  const int64_t padded =
      p->ragged ? kiln_round_up(plane + p->chunk - (starts & -starts), p->chunk) : plane;
  grid cut = p->folded ? grid_of(form, 1, p->threads.m, folded_rows(form, p) * p->slice.k)
                       : grid_of(form, padded, (int64_t)p->threads.m * p->slice.m,
                                 (int64_t)p->threads.k * p->slice.k);
  if (p->per_unit > 0) {
    const int64_t wanted = (int64_t)p->per_unit * request->machine->units / kiln_max(cut.tiles, 1);
    const int64_t rounds = kiln_min(kiln_ceil_div(cut.steps, kiln_max(wanted, 1)),
                                    p->general ? INT64_MAX : MOST_ROUNDS);
    cut.groups = kiln_ceil_div(cut.steps, rounds);
  }
  return cut;
}

/* A stride that is not along the vectors must keep them aligned. Where they are ragged, it must
 * leave them as far from aligned as x's does. */
static inline bool fits_stride(const kiln_params *p, const char *name, int width, int64_t stride,
                               int64_t of_x, kiln_why *why) {
  KILN_REQUIRE(p->ragged || stride % width == 0,
               "%s has the stride %" PRId64 ", which is not a multiple of its vector = %d", name,
               stride, width);
  KILN_REQUIRE(!p->ragged || (stride - of_x) % width == 0,
               "%s has the stride %" PRId64 " where x has %" PRId64
               ", so their vectors of %d do not line up",
               name, stride, of_x, width);
  return true;
}

static inline bool fits_vectors(const problem_form *form, const kiln_params *p, int role,
                                kiln_why *why) {
  const kiln_batchnorm_tensor *tensor = &form->tensor[role], *x = &form->tensor[KILN_BN_X];
  const int width = width_of(p, role), bytes = width * kiln_type_size(tensor->type);
  KILN_REQUIRE(tensor->alignment % bytes == 0,
               "%s is aligned to %d bytes, less than its vector's %d", tensor->name,
               tensor->alignment, bytes);
  if (role >= KILN_BN_SCALE)
    return true;
  const bool kept = along_m(p) && !p->folded;
  if (!is_contiguous(tensor, kept, why))
    return false;
  for (int i = along_m(p) || form->m.size == 1; i < form->m.rank; i++)
    if (!fits_stride(p, tensor->name, width, tensor->m_strides[i], x->m_strides[i], why))
      return false;
  for (int i = !kept || form->k.size == 1; i < form->k.rank; i++)
    if (!fits_stride(p, tensor->name, width, tensor->k_strides[i], x->k_strides[i], why))
      return false;
  return true;
}

static inline bool has_packed_channels(const problem_form *form, kiln_why *why) {
  EACH_TENSOR (role, form, KILN_BN_ROLES)
    for (int64_t i = 0, packed = 1; role >= KILN_BN_SCALE && i < form->m.rank;
         packed *= form->m.shape[i++])
      KILN_REQUIRE(form->tensor[role].m_strides[i] == packed,
                   "%s is not packed in the order of x's channels", form->tensor[role].name);
  return true;
}

static inline bool fits_folded(const problem_form *form, const kiln_params *p, kiln_why *why) {
  const int64_t plane = form->k.shape[0], most = (int64_t)p->threads.k * p->chunk;
  KILN_REQUIRE(plane >= 2 && plane <= most,
               "a plane has %" PRId64 " elements, not the 2 to %" PRId64 " that it folds", plane,
               most);
  EACH_TENSOR (role, form, KILN_BN_SCALE)
    KILN_REQUIRE(form->tensor[role].k_strides[0] == 1 && form->tensor[role].m_strides[0] == plane,
                 "%s does not have its channels' planes end to end", form->tensor[role].name);
  KILN_REQUIRE(p->threads.m * plane % p->chunk == 0 && form->m.size * plane % p->chunk == 0,
               "the planes of %d or of all %" PRId64 " channels, with %" PRId64
               " elements each, are no multiple of vector = %d",
               p->threads.m, form->m.size, plane, p->chunk);
  return true;
}

static inline bool fits_ragged(const problem_form *form, const kiln_params *p, kiln_why *why) {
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
  const kiln_params *p = request->params;
  if (p->general)
    return true;
  if (!has_types(form, p, KILN_BN_ROLES, why))
    return false;
  KILN_REQUIRE(form->k.rank - p->folded <= p->rank,
               "%d reduced axes are left after merging, more than rank = %d",
               form->k.rank - p->folded, p->rank);
  KILN_REQUIRE(form->m.rank <= p->kept_rank,
               "%d kept axes are left after merging, more than kept_rank = %d", form->m.rank,
               p->kept_rank);
  if (!has_packed_channels(form, why) || (p->folded && !fits_folded(form, p, why)))
    return false;
  const int64_t run = (along_m(p) ? form->m : form->k).shape[0];
  KILN_REQUIRE(p->ragged || p->folded || run % p->chunk == 0,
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
  const kiln_params *p = request->params;
  batchnorm_args *args = fill_args(form, p, cut, out);
  args->in_waves = cut.tiles * cut.groups * p->block >
                   (int64_t)request->machine->units * request->machine->threads_per_unit / 2;
  if (p->folded)
    args->row_chunks = kiln_extent_of(row_chunks(form, p)), args->rows = folded_rows(form, p);
  for (int role = 0; role < KILN_BN_SCALE; role++) {
    /* Folded, the plane has moved from K into M. */
    for (int i = 0; i < TUNED_RANK; i++)
      args->k_axes[i].extent = args->k_extents[i + p->folded],
      args->k_axes[i].stride[role] = args->k_strides[role][i + p->folded];
    for (int i = 0; i < TUNED_KEPT_RANK; i++)
      args->m_axes[i].extent = args->m_extents[i],
      args->m_axes[i].stride[role] = p->folded ? 1 : args->m_strides[role][i];
  }
  EACH_TENSOR (role, form, KILN_BN_ROLES) {
    const kiln_batchnorm_tensor *tensor = &form->tensor[role];
    if (is_vectorised(form, p, role))
      (tensor->is_output ? out->output_alignment : out->input_alignment)[tensor->place] =
          width_of(p, role) * kiln_type_size(tensor->type);
  }
}

#endif
