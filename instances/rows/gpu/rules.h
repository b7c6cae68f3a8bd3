/* Which problems a tuned GPU instance takes. */
#ifndef KILN_ROWS_GPU_RULES_H
#define KILN_ROWS_GPU_RULES_H

#include "rows/gpu/grid.h"

static inline kiln_type type_in(const rows_form *form, const kiln_params *p, int role) {
  if (role == ROWS_SCALE || role == ROWS_BIAS)
    return p->scale_type;
  if (role == ROWS_SECOND || role == ROWS_SUM)
    return p->second_type;
  return role == ROWS_X || (role >= ROWS_FUSED && !writes_elements(form)) ? p->x_type
                                                                          : p->result_type;
}

static inline bool has_tensors(const rows_form *form, const kiln_params *p, kiln_why *why) {
  KILN_REQUIRE((int)form->reduction == p->reduction, "it is for another kind of reduction");
  KILN_REQUIRE(rows_has(form, ROWS_SECOND) == p->has_second,
               "it is for problems with%s a residual or a mask", p->has_second ? "" : "out");
  KILN_REQUIRE(rows_has(form, ROWS_DSUM) == p->has_dsum, "it is for problems with%s dsum",
               p->has_dsum ? "" : "out");
  EACH_ROLE (role, form, ROWS_RESULT)
    KILN_REQUIRE(form->tensor[role].type == type_in(form, p, role), "%s is %s, not %s",
                 form->tensor[role].name, kiln_type_name(form->tensor[role].type),
                 kiln_type_name(type_in(form, p, role)));
  KILN_REQUIRE(kiln_type_bits(form->compute) == kiln_type_bits(p->compute),
               "the problem computes in %s, and the instance in %s", kiln_type_name(form->compute),
               kiln_type_name(p->compute));
  return true;
}

static inline bool has_sizes(const rows_form *form, const kiln_params *p, kiln_why *why) {
  /* Half of 2^31 leaves room to step past the end. */
  const int64_t most = (int64_t)1 << 30;
  KILN_REQUIRE(form->rows > 0 && form->length > 0, "the problem is empty");
  KILN_REQUIRE(form->k_rank <= p->rank, "a row has %d axes that do not merge, of at most %d",
               form->k_rank, p->rank);
  KILN_REQUIRE(form->m_rank <= ROWS_TUNED_M_RANK,
               "the rows have %d axes that do not merge, of at most %d", form->m_rank,
               ROWS_TUNED_M_RANK);
  KILN_REQUIRE(form->rows <= most && form->length <= most,
               "%" PRId64 " rows of %" PRId64 " pass its limit of 2^30 for each", form->rows,
               form->length);
  EACH_ROLE (role, form, 0) {
    int64_t strides = 0;
    for (int axis = 0; axis < ROWS_AXES; axis++)
      strides |= form->tensor[role].strides[axis];
    KILN_REQUIRE(strides <= INT32_MAX, "a stride of %s needs more than 32 bits",
                 form->tensor[role].name);
  }
  return true;
}

/* The bytes that a vector's address must be a multiple of. */
static inline int vector_alignment(const rows_tensor *tensor, const kiln_params *p) {
  return (int)kiln_min(16, p->vector * kiln_type_size(tensor->type));
}

/* Whether every vector of a tensor is aligned. A ragged row's start where x's do. */
static inline bool is_aligned(const rows_form *form, const kiln_params *p, int role) {
  const rows_tensor *tensor = &form->tensor[role], *x = &form->tensor[ROWS_X];
  int64_t starts = 0, rows = 1;
  for (int axis = is_across(p) ? 0 : 1; axis < form->k_rank; axis++)
    starts |= form->shape[axis] > 1 ? tensor->strides[axis] : 0;
  for (int axis = 0; axis < form->m_rank; rows *= form->shape[ROWS_M(axis++)])
    if (form->shape[ROWS_M(axis)] > 1 && !(is_across(p) && rows < form->run))
      starts |= tensor->strides[ROWS_M(axis)] - (p->ragged ? x->strides[ROWS_M(axis)] : 0);
  const int size = kiln_type_size(tensor->type), bytes = vector_alignment(tensor, p);
  if (!p->ragged)
    return (starts * size | tensor->alignment) % bytes == 0;
  const bool x_starts_vector = x->alignment % (p->vector * kiln_type_size(x->type)) == 0;
  return role == ROWS_X || ((starts * size | tensor->alignment) % bytes == 0 && x_starts_vector);
}

/* Whether a tensor moves in whole vectors. */
static inline bool is_wide(const rows_form *form, const kiln_params *p, int role) {
  if (is_across(p) && (role == ROWS_SCALE || role == ROWS_BIAS))
    return false;
  return p->vector > 1 && (!p->ragged || is_aligned(form, p, role));
}

static inline bool has_vectors(const rows_form *form, const kiln_params *p, kiln_why *why) {
  const int axis = is_across(p) ? ROWS_M(0) : 0;
  const int64_t run = is_across(p) ? form->run : form->shape[0];
  KILN_REQUIRE(p->ragged || run % p->vector == 0,
               "%" PRId64 " contiguous elements are no multiple of its vector of %d", run,
               p->vector);
  EACH_ROLE (role, form, ROWS_RESULT) {
    const rows_tensor *tensor = &form->tensor[role];
    if (is_across(p) && (role == ROWS_SCALE || role == ROWS_BIAS))
      continue;
    KILN_REQUIRE(tensor->strides[axis] == 1, "%s is not contiguous %s", tensor->name,
                 is_across(p) ? "from row to row" : "along a row");
    const bool may_gather = p->ragged && !tensor->is_output && (!p->prefetch || role == ROWS_SCALE);
    KILN_REQUIRE(is_aligned(form, p, role) || may_gather,
                 p->ragged ? "the rows of %s are not aligned as those of x are, within %d bytes"
                           : "the vectors of %s do not all start at multiples of %d bytes",
                 tensor->name, vector_alignment(tensor, p));
  }
  return true;
}

static inline bool has_grid(const kiln_request *request, kiln_why *why) {
  const rows_form *form = request->form;
  const kiln_params *p = request->params;
  const rows_grid grid = grid_of(request);
  const int64_t held = (int64_t)grid.lanes * p->depth * (is_across(p) ? 1 : p->vector);
  KILN_REQUIRE(!is_across(p) || (grid.groups <= most_across(request) &&
                                 (p->staged || grid.groups * p->vector % form->members == 0)),
               "a group of %" PRId64 " channels does not fit its tile", form->members);
  KILN_REQUIRE(!p->ragged || !p->sums_columns || form->m_rank <= 1,
               "the rows are not evenly spaced");
  KILN_REQUIRE(!p->holds || grid.steps == 1,
               "a row of %" PRId64 " is longer than the %" PRId64 " that it holds", form->length,
               held * grid.parts);
  KILN_REQUIRE(p->staged || form->reduction == ROWS_NONE ||
                   (grid.steps <= MOST_STEPS && form->length <= MOST_IN_BLOCK / form->members),
               "a row of %" PRId64 " is too long for one block to sum in f32", form->length);
  KILN_REQUIRE(grid.slabs <= INT32_MAX / p->block / (p->staged ? grid.slices : grid.parts) - 8 &&
                   form->members <= INT32_MAX / 2 / grid.parts,
               "it would need more blocks than one launch has");
  return true;
}

#endif
