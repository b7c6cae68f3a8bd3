/* What a walk in the output's order costs in memory traffic and arithmetic. */
#ifndef KILN_ELEMENTWISE_TRAFFIC_H
#define KILN_ELEMENTWISE_TRAFFIC_H

#include "common/cost.h"
#include "elementwise/planning.h"

static inline double tensor_bytes(const problem_form *form, int t) {
  return (double)form->tensor[t].elements * element_size(form, t);
}

static inline double least_bytes(const problem_form *form) {
  double bytes = 0;
  for (int t = 0; t < form->tensors; t++)
    bytes += tensor_bytes(form, t);
  return bytes;
}

/* Memory moves in sectors. A tensor whose runs are shorter than that wastes the rest of each,
 * unless the walk comes back for it within `window` elements, while it is still cached. */
static inline double linear_bytes(const problem_form *form, int sector, int64_t window) {
  double bytes = 0;
  for (int t = 0; t < form->tensors; t++) {
    const int64_t *strides = form->tensor[t].strides;
    int64_t run = 1;
    for (bool grown = true; grown;) {
      grown = false;
      int64_t before = 1;
      for (int i = 0; i < form->rank && before < window; before *= form->shape[i++]) {
        if (strides[i] == run && form->shape[i] > 1) {
          run *= form->shape[i];
          grown = true;
        }
      }
    }
    const double waste = fmax(1, (double)sector / (double)(run * element_size(form, t)));
    bytes += tensor_bytes(form, t) * (run == form->tensor[t].elements ? 1 : waste);
  }
  return bytes;
}

/* Instructions for one element: the function, and each tensor's conversion. */
static inline double arithmetic_of(const kiln_request *request) {
  const problem_form *form = request->form;
  return (request->function->cost + form->tensors) * (form->compute == KILN_F32 ? 1.0 : 2.5);
}

/* What the measured correction is told of any problem. `moved` is the bytes that the instance is
 * expected to move. */
static inline void describe_problem(const kiln_request *request, double moved) {
  const problem_form *form = request->form;
  const double least = fmax(least_bytes(form), 1);
  /* The first input's contiguous axis, and what the output has before it. */
  int nearest = 0;
  for (int i = 1; i < form->rank; i++)
    nearest = form->tensor[0].strides[i] == 1 ? i : nearest;
  int64_t between = 1;
  for (int i = 0; i < nearest; i++)
    between *= form->shape[i];
  const int64_t stride = form->tensor[0].strides[0] * element_size(form, 0);
  kiln_trait(request, "cache_share", 64 * least / (double)request->machine->cache_bytes);
  kiln_trait(request, "waste", moved / least);
  kiln_trait(request, "element_bytes", element_size(form, 0));
  kiln_trait(request, "arithmetic", arithmetic_of(request));
  kiln_trait(request, "tensors", form->tensors);
  kiln_trait(request, "rank", form->rank);
  kiln_trait(request, "output_run", (double)form->shape[0]);
  kiln_trait(request, "input_run", (double)form->shape[nearest]);
  kiln_trait(request, "between_reads", (double)between);
  kiln_trait(request, "input_stride", (double)stride);
  kiln_trait(request, "stride_power", (double)(stride & -stride));
  kiln_trait(request, "input_alignment", (double)kiln_min(form->tensor[0].alignment, 32));
  kiln_trait(request, "last_input_stride", (double)form->tensor[form->inputs - 1].strides[0]);
}

#endif
