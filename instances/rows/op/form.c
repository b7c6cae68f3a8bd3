/* From a problem's own axes to the fewest that walk its rows and their elements. */
#include <string.h>

#include "rows/op/problem.h"

static bool takes_part(const rows_form *form, int role) {
  return role == ROWS_PLACE || rows_has(form, role);
}

/* The input that broadcasts least sets the order of the axes. */
static int leading_role(const rows_builder *b) {
  int leader = ROWS_X;
  int64_t most = 0;
  for (int role = ROWS_X; role < b->form->roles; role++) {
    int64_t distinct = rows_has(b->form, role);
    for (int axis = 0; axis < b->rank; axis++)
      distinct *= b->strides[role][axis] ? b->shape[axis] : 1;
    leader = distinct > most ? role : leader;
    most = distinct > most ? distinct : most;
  }
  return leader;
}

/* Fills in K's axes or M's. Returns their rank, and their product in `size`. */
static int simplify(rows_builder *b, bool along_k, int key_role, int64_t *size) {
  rows_form *form = b->form;
  kiln_axes axes = {0};
  int key = 0;
  for (int role = 0; role < form->roles; role++) {
    if (!takes_part(form, role))
      continue;
    axes.rank = 0;
    for (int axis = 0; axis < b->rank; axis++) {
      if ((b->reduced >> axis & 1) == along_k) {
        axes.shape[axes.rank] = b->shape[axis];
        axes.strides[axes.tensors][axes.rank++] = b->strides[role][axis];
      }
    }
    key = role == key_role ? axes.tensors : key;
    axes.tensors++;
  }
  const kiln_axes simple = kiln_simplify_axes(&axes, key);
  *size = 1;
  for (int i = 0; i < simple.rank; i++) {
    const int at = along_k ? i : ROWS_M(i);
    *size *= form->shape[at] = simple.shape[i];
    for (int role = 0, t = 0; role < form->roles; role++)
      if (takes_part(form, role))
        form->tensor[role].strides[at] = simple.strides[t++][i];
  }
  return simple.rank;
}

static int64_t even_run(const rows_form *form) {
  int64_t run = form->shape[ROWS_M(0)];
  for (int axis = 1; axis < form->m_rank; axis++) {
    for (int role = ROWS_RESULT; role < form->roles; role++) {
      const int64_t *strides = form->tensor[role].strides;
      if (strides[ROWS_M(axis)] != strides[ROWS_M(0)] * run)
        return run;
    }
    run *= form->shape[ROWS_M(axis)];
  }
  return run;
}

/* A kernel reads an element for the last time before it writes either output there. */
static void allow_in_place(const rows_builder *b, int output) {
  const rows_form *form = b->form;
  const rows_tensor *written = &form->tensor[output];
  for (int role = ROWS_X; written->name && role < form->roles; role++) {
    const rows_tensor *read = &form->tensor[role];
    const bool shared_by_rows = role == ROWS_SCALE || role == ROWS_BIAS;
    if (read->name && !shared_by_rows && read->type == written->type &&
        memcmp(read->strides, written->strides, sizeof read->strides) == 0)
      b->problem->in_place[written->place] |= (uint16_t)(1U << read->place);
  }
}

void kiln_rows_normalise(rows_builder *b, rows_reduction reduction) {
  rows_form *form = b->form;
  const int leader = leading_role(b);
  form->k_rank = simplify(b, true, leader, &form->length);
  /* The members of a group must stay consecutive, so the op has numbered its rows. */
  form->m_rank = simplify(b, false, form->channels ? ROWS_PLACE : leader, &form->rows);
  form->run = even_run(form);
  form->reduction = reduction;
  if (b->problem->info.compute == KILN_NO_TYPE)
    b->problem->info.compute = kiln_compute_type(b->problem);
  form->compute = b->problem->info.compute;
  allow_in_place(b, ROWS_RESULT);
  allow_in_place(b, ROWS_SUM);
}
