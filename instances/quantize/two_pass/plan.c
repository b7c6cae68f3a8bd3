#include "quantize/planning.h"

static bool supports(const kiln_request *request, kiln_why *why) {
  const kiln_params *p = request->params;
  return p->general || takes_chunks(request->form, p->type, p->y_type, why);
}

static int64_t tiles_of(const quantize_form *form, const kiln_params *p) {
  return kiln_ceil_div(form->elements, (int64_t)p->block_threads * p->depth * (p->general ? 1 : 8));
}

static double cost(const kiln_request *request) {
  const quantize_form *form = request->form;
  const kiln_params *p = request->params;
  const double launches_us = 4 + p->general;
  const double each = p->general ? 600 : form->axis[0].block.size % 8 ? 180 : 40;
  return launches_us +
         kiln_gpu_time(request, (kiln_gpu_work){.bytes = 2 * bytes_of(form, X) + bytes_of(form, Y) +
                                                         5 * bytes_of(form, SCALE),
                                                .instructions = each * (double)form->elements,
                                                .blocks = 2 * (double)tiles_of(form, p),
                                                .threads = p->block_threads});
}

static size_t workspace(const kiln_request *request) {
  const quantize_form *form = request->form;
  return (size_t)kiln_type_bytes(((const kiln_params *)request->params)->compute, form->blocks);
}

/* The kernels go over the table and over x by turns. */
static void schedule(const kiln_request *request, kiln_schedule *out) {
  const quantize_form *form = request->form;
  const kiln_params *p = request->params;
  describe(form, !p->general, out);
  for (int kernel = 0; kernel < 4; kernel++)
    out->launches[out->launch_count++] = (kiln_launch){
        .kernel = kernel,
        .blocks = kernel % 2 ? tiles_of(form, p) : kiln_ceil_div(form->blocks, p->block_threads),
        .overlaps = kernel > 0,
        .awaits_all = kernel == 0};
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .workspace = workspace,
                                   .schedule = schedule,
                                   .bind = bind_quantize,
                                   .args_bytes = sizeof(quantize_args),
                                   .takes_nibbles = true};
