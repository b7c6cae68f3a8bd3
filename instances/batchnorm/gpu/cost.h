/* The estimated time of BatchNorm's GPU algorithms. Its figures are those of an H100. */
#ifndef KILN_BATCHNORM_GPU_COST_H
#define KILN_BATCHNORM_GPU_COST_H

#include "batchnorm/gpu/planning.h"

/* How much more than its elements a pass moves, when a block touches short runs of memory. */
static inline double waste_of(const problem_form *form, const kiln_params *p) {
  const kiln_batchnorm_tensor *x = &form->tensor[KILN_BN_X];
  const double plane = (double)form->k.shape[0], channels = (double)p->threads.m * p->slice.m,
               across = (double)form->m.shape[0];
  double run = 1, most = INFINITY;
  if (p->folded) {
    run = p->threads.m * plane;
  } else if (x->m_strides[0] == 1 && form->m.size > 1) {
    run = fmin(channels, across);
    /* At worst, each tile moves whole rows. */
    most = fmax(1, (double)x->k_strides[0] / run);
  } else if (x->k_strides[0] == 1) {
    run = along_m(p) ? fmin(plane, 32.0 / p->threads.m) : plane;
  }
  const double bytes = fmax(run, 1) * kiln_type_size(x->type);
  /* Writing part of a 32-byte sector costs far more than reading it, above all by single elements.
   */
  const double per_edge = p->ragged || fmod(bytes, 8) != 0 ? 128 : fmod(bytes, 32) != 0 ? 16 : 0;
  return fmin(most, 1 + 6 / bytes + per_edge / (bytes + 32));
}

/* How a grid fills the device. */
typedef struct occupancy {
  double jobs, per_unit, waves; /* the last two of the busiest multiprocessor */
  double rounds, passes, launches;
} occupancy;

static inline occupancy occupancy_of(const kiln_request *request, grid cut, bool apart) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  const double held = element_bytes(form) * p->slice.m * p->slice.k,
               per_channel = (p->backward ? 8.0 : 5.0) * kiln_type_size(p->acc_type);
  const double registers = fmin(28 + (held + per_channel * p->slice.m) / 4, 128);
  const double fitting = fmin(65536 / registers, request->machine->threads_per_unit) / p->block;
  const double resident = kiln_resident(request, (int)fmax(1, fitting));
  const double jobs = fmax(1, (double)(cut.tiles * cut.groups)),
               per_unit = ceil(jobs / request->machine->units);
  const double passes = fmax(1, form->measures + form->sums + writes(form));
  return (occupancy){jobs,
                     per_unit,
                     ceil(per_unit / resident),
                     (double)kiln_ceil_div(cut.steps, cut.groups),
                     passes,
                     apart ? passes : 1};
}

/* A later pass finds the end of the one before in registers, or in the cache. */
static inline double memory_us(const kiln_request *request, occupancy fill) {
  const double usable_cache = 0.4, usable_bandwidth = 0.9, unit_bytes_per_us = 60e3;
  const problem_form *form = request->form;
  const double read = (double)form->m.size * (double)form->k.size * element_bytes(form),
               once = read + tensor_bytes(form, KILN_BN_RESULT);
  const double again = fill.launches > 1 ? read : read * (fill.rounds - 1) / fill.rounds;
  const double missed = fmax(0, again - usable_cache * (double)request->machine->cache_bytes *
                                            (fill.launches > 1 ? 1 : fill.waves));
  return waste_of(form, request->params) *
         kiln_overlap((once + (fill.passes - 1) * missed) /
                          (usable_bandwidth * request->machine->bytes_per_us),
                      (once + (fill.passes - 1) * again) * fill.per_unit / fill.jobs /
                          unit_bytes_per_us);
}

/* Each load of a slice waits once for memory, and each reduction for its barriers and its partials.
 */
static inline double waiting_us(const kiln_params *p, grid cut, occupancy fill) {
  const double load_us = 0.6, reduction_us = 0.5, partial_us = 0.025;
  const double loads = fill.passes * fill.rounds - (fill.passes - fill.launches);
  const double partials = fill.launches > 1 ? (double)cut.groups * p->slice.m / p->threads.k : 0;
  return fill.waves *
         (loads * load_us + (fill.passes - 1) * (reduction_us + partials * partial_us));
}

static inline double issue_us(const kiln_request *request, occupancy fill) {
  const double issue_rate = 0.7;
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  double indexing = 0;
  EACH_TENSOR (role, form, KILN_BN_SCALE)
    indexing += role == KILN_BN_RESULT
                    ? 0
                    : (8.5 + 3.5 * p->rank) * (p->index ? 1.5 : 1) / width_of(p, role);
  const double per_element = (p->ragged ? 10 : 6) + request->function->cost + indexing;
  const double per_channel = (p->folded ? 48 : 22) + 3.0 / p->channel_vector;
  const double per_thread =
      fill.passes * (100 + p->slice.m * (per_channel + fill.rounds * p->slice.k * per_element));
  return (p->general ? 12 : 1) * fill.per_unit * p->block * per_thread /
         (issue_rate * request->machine->instructions_per_us);
}

/* With `apart`, each pass is a launch of its own. */
static inline double estimate(const kiln_request *request, bool apart) {
  const double start_us = 1.2, launch_us = 0.5;
  const grid cut = gpu_grid(request);
  const occupancy fill = occupancy_of(request, cut, apart);
  const kiln_params *p = request->params;
  const double memory = memory_us(request, fill), waiting = waiting_us(p, cut, fill),
               issue = issue_us(request, fill);
  const double time = start_us + launch_us * fill.launches + kiln_overlap(memory, waiting + issue);
  describe_problem(request);
  kiln_trait(request, "launches", fill.launches);
  kiln_trait(request, "threads_m", p->threads.m);
  kiln_trait(request, "threads_k", p->threads.k);
  kiln_trait(request, "slice_m", p->slice.m);
  kiln_trait(request, "slice_k", p->slice.k);
  kiln_trait(request, "chunk", p->chunk);
  kiln_trait(request, "rank", p->rank);
  kiln_trait(request, "wide_index", p->index);
  kiln_trait(request, "folded", p->folded);
  kiln_trait(request, "ragged", p->ragged);
  kiln_trait(request, "groups", (double)cut.groups);
  kiln_trait(request, "rounds", fill.rounds);
  kiln_trait(request, "jobs_per_unit", 8 * fill.jobs / request->machine->units);
  kiln_trait(request, "waves", fill.waves);
  kiln_trait(request, "memory_share", 16 * memory / time);
  kiln_trait(request, "waiting_share", 16 * waiting / time);
  kiln_trait(request, "issue_share", 16 * issue / time);
  return time;
}

#endif
