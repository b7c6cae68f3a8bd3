/* The estimated time of BatchNorm's GPU algorithms. Its constants were fitted on an H100 and an
 * H200. */
#ifndef KILN_BATCHNORM_GPU_COST_H
#define KILN_BATCHNORM_GPU_COST_H

#include "batchnorm/gpu/planning.h"

__attribute__((weak, visibility("default"))) double F[24] = {
    1.2, 0.6, 0.5, 0.4, 0.9, 60e3, 0.7, 6, 12, 100, 25, 1, 0.1, 0.5, 4, 0.3, 1.0, 0.1, 0.2};

/* How much more than its elements a pass moves, when a block touches short runs of memory. */
static inline double waste_of(const problem_form *form, const params *p) {
  const kiln_batchnorm_tensor *x = &form->tensor[KILN_BN_X];
  const double size = kiln_type_size(x->type), plane = (double)form->k.shape[0],
               channels = (double)p->threads.m * p->slice.m;
  double run = 1;
  if (p->folded)
    run = p->threads.m * plane;
  else if (x->m_strides[0] == 1 && form->m.size > 1)
    run = channels >= (double)form->m.shape[0] && along_m(p)
              ? 4096
              : fmin(channels, (double)form->m.shape[0]);
  else if (x->k_strides[0] == 1)
    run = along_m(p) ? fmin(plane, 32.0 / p->threads.m) : plane;
  const double bytes = fmax(run, 1) * size;
  /* Writing part of a sector costs far more than reading it. */
  const bool partial = p->ragged || fmod(bytes, 8) != 0;
  return 1 + F[12] * 64 / bytes +
         (partial                ? F[11] * 128 / (bytes + 32)
          : fmod(bytes, 32) != 0 ? F[17] * 128 / (bytes + 32)
                                 : 0);
}

/* The blocks that one multiprocessor runs at once, from a guess at their registers. */
static inline double resident_blocks(const kiln_request *request, double slice_bytes) {
  const params *p = request->params;
  const double words = kiln_type_size(p->acc_type) / 4.0;
  const double registers =
      fmin(28 + F[16] * slice_bytes / 4 + (p->backward ? 8 : 5) * p->slice.m * words, 128);
  return fmax(1, floor(fmin(65536 / registers, request->machine->threads_per_unit) / p->block));
}

/* With `apart`, each pass is a launch of its own. */
static inline double estimate(const kiln_request *request, bool apart) {
  const problem_form *form = request->form;
  const params *p = request->params;
  const kiln_machine *machine = request->machine;
  const grid cut = gpu_grid(request);
  double element_bytes = 0, accesses = 0;
  EACH_TENSOR (role, form, KILN_BN_SCALE) {
    element_bytes += role == KILN_BN_RESULT ? 0 : kiln_type_size(form->tensor[role].type);
    accesses += role == KILN_BN_RESULT ? 0 : 1.0 / width_of(p, role);
  }
  const double passes = form->measures + form->sums + writes(form),
               slice = (double)p->slice.m * p->slice.k;
  const double jobs = fmax(1, (double)(cut.tiles * cut.groups)),
               rounds = (double)kiln_ceil_div(cut.steps, cut.groups);
  const double resident = resident_blocks(request, slice * element_bytes),
               per_unit = ceil(jobs / machine->units);
  const double waves = ceil(per_unit / resident), launches = apart ? fmax(passes, 1) : 1;

  /* A later pass finds in the cache, or in registers, the end of what was last read. */
  const double read = (double)form->m.size * (double)form->k.size * element_bytes;
  const double again = apart ? read : read * (rounds - 1) / rounds,
               in_flight = apart ? again : again / waves;
  const double missed =
      again * fmax(0, 1 - F[3] * (double)machine->cache_bytes / fmax(in_flight, 1));
  const double written = tensor_bytes(form, KILN_BN_RESULT), rereads = fmax(passes - 1, 0),
               waste = waste_of(form, p);
  const double memory =
      (read + rereads * missed + written) * waste / (F[4] * machine->bytes_per_us);
  const double busiest = (read + rereads * again + written) * waste * per_unit / jobs / F[5];

  const double steps = launches * rounds + (passes - launches) * (rounds - 1);
  const double merging = apart ? F[18] * (double)cut.groups * p->slice.m / p->threads.k / 8 : 0;
  const double waiting = waves * (steps * F[1] + rereads * (F[2] + merging));
  const double general = p->general ? 12 : 1, wide = p->index ? 1.5 : 1;
  const double per_element = F[7] + (p->ragged ? F[14] : 0) + request->function->cost +
                             F[8] * accesses * wide * (1 + F[15] * (p->rank - 1));
  const double per_thread =
      passes * (rounds * slice * per_element + F[9] +
                F[10] * p->slice.m * (p->folded ? 2 : 1) * (1 - 0.02 * p->channel_vector));
  const double issue =
      general * per_unit * p->block * per_thread / (F[6] * machine->instructions_per_us);
  return F[0] + F[13] * launches + kiln_overlap(kiln_overlap(memory, busiest), waiting + issue);
}

#endif
