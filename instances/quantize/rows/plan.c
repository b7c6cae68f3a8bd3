#include "quantize/planning.h"

static int lanes_log2(const quantize_form *form, const kiln_params *p) {
  const int64_t lanes = kiln_ceil_div(form->axis[0].block.size, (int64_t)8 * p->depth);
  return lanes > 1 ? 64 - __builtin_clzll((uint64_t)lanes - 1) : 0;
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const quantize_form *form = request->form;
  const kiln_params *p = request->params;
  const int64_t length = form->axis[0].block.size;
  if (!takes_chunks(form, p->type, p->y_type, why))
    return false;
  KILN_REQUIRE(is_by_rows(form) && length % 8 == 0,
               "a block is not one contiguous run of a multiple of 8 elements");
  KILN_REQUIRE(length <= (int64_t)8 * p->depth * p->block,
               "a block has %" PRId64 " elements, and its registers hold %d", length,
               8 * p->depth * p->block);
  KILN_REQUIRE(form->rank <= ROWS_RANK, "%d axes are left after merging, more than %d", form->rank,
               ROWS_RANK);
  for (int i = 0; i < ROWS_RANK * TENSORS; i++)
    KILN_REQUIRE(form->axis[i / TENSORS].strides[i % TENSORS] <= INT32_MAX,
                 "it takes strides of 31 bits");
  return true;
}

static int64_t grid_of(const quantize_form *form, const kiln_params *p) {
  return kiln_ceil_div(form->blocks, p->block >> lanes_log2(form, p));
}

static double cost(const kiln_request *request) {
  const quantize_form *form = request->form;
  const kiln_params *p = request->params;
  const double grid = (double)grid_of(form, p);
  /* With more chunks in its registers, a unit holds too few threads to keep memory busy. */
  const double slowdown = p->depth > 4 ? 1.4 : 1;
  return slowdown *
         kiln_gpu_time(
             request,
             (kiln_gpu_work){.bytes = bytes_of(form, X) + bytes_of(form, Y) + bytes_of(form, SCALE),
                             .instructions = grid * p->block * (150 + 30 * p->depth) +
                                             6 * (double)form->elements,
                             .blocks = grid,
                             .threads = p->block});
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const quantize_form *form = request->form;
  describe(form, true, out)->lanes_log2 = lanes_log2(form, request->params);
  out->launches[out->launch_count++] =
      (kiln_launch){.blocks = grid_of(form, request->params), .awaits_all = true};
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_quantize,
                                   .args_bytes = sizeof(quantize_args),
                                   .takes_nibbles = true};
