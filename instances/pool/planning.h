/* What a pool's planners share. */
#ifndef KILN_POOL_PLANNING_H
#define KILN_POOL_PLANNING_H

#include "common/cost.h"
#include "pool/args.h"

/* An average of more terms than this is summed in f64. */
enum { MOST_F32_TERMS = 4096 };

static inline const char *name_of(const pool_form *form, int t) {
  static const char *const names[][POOL_TENSORS] = {{"x", "y", "indices"}, {"dx", "dy", "indices"}};
  return names[form->backward][t];
}

static inline int written_of(const pool_form *form) {
  return form->backward ? POOL_IMAGE : POOL_POOLED;
}

static inline int64_t size_of(const pool_form *form, int t, int a) {
  if (a >= POOL_SPATIAL)
    return a == POOL_C ? form->channels : form->images;
  return t == POOL_IMAGE ? form->axis[a].size : form->axis[a].windows;
}

static inline double elements_of(const pool_form *form, int t) {
  double elements = 1;
  for (int a = 0; a < POOL_AXES; a++)
    elements *= (double)size_of(form, t, a);
  return elements;
}

static inline double bytes_of(const pool_form *form) {
  double bytes = 0;
  for (int t = 0; t < POOL_TENSORS; t++)
    bytes += elements_of(form, t) * kiln_type_size(form->tensor[t].type);
  return bytes;
}

static inline double taps_in(const pool_form *form) {
  return (double)form->axis[POOL_W].window * (double)form->axis[POOL_H].window *
         (double)form->axis[POOL_D].window;
}

static inline bool has_inner_channels(const pool_form *form) {
  const int64_t *strides = form->tensor[POOL_IMAGE].strides;
  return form->channels > 1 && (strides[POOL_C] < strides[POOL_W] || form->axis[POOL_W].size == 1);
}

static inline bool sums_in_f32(const pool_form *form, kiln_why *why) {
  KILN_REQUIRE(form->compute != KILN_F32 || taps_in(form) <= MOST_F32_TERMS ||
                   !(form->average || form->backward),
               "a window of %.0f taps is too long to sum in f32", taps_in(form));
  return true;
}

/* `grid` has the jobs along each axis. */
static inline void describe_pool(const pool_form *form, const int64_t *grid, pool_args *args) {
  args->form = *form;
  args->channels_inner = has_inner_channels(form);
  args->jobs = 1;
  for (int a = 0; a < POOL_AXES; a++) {
    args->grid[a] = kiln_extent_of(grid[a]);
    args->jobs *= grid[a];
  }
  for (int a = 0; a < POOL_SPATIAL; a++) {
    args->stride[a] = kiln_extent_of(form->axis[a].stride);
    args->dilation[a] = kiln_extent_of(form->axis[a].dilation);
  }
}

static inline void bind_pool(const kiln_request *request, const kiln_binding *binding, void *to) {
  const bool backward = ((const pool_form *)request->form)->backward;
  pool_args *args = to;
  args->data[POOL_IMAGE] = backward ? binding->outputs[0] : (void *)binding->inputs[0];
  args->data[POOL_POOLED] = backward ? (void *)binding->inputs[0] : binding->outputs[0];
  args->data[POOL_INDICES] = backward ? (void *)binding->inputs[1] : binding->outputs[1];
}

#endif
