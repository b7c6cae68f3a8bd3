#include "choice/scratch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device.h"
#include "error.h"
#include "problem/operand.h"
#include "problem/problem.h"

enum { MOST_SETS = 256, MOST_ROTATED_BYTES = 256 << 20, PATTERN_BYTES = 8192 };

static int tensor_count(const kiln_problem *problem) {
  return problem->info.input_count + problem->info.output_count;
}

static const kiln_operand *tensor_at(const kiln_problem *problem, int t) {
  const int o = t - problem->info.input_count;
  return o < 0 ? &problem->inputs[t] : &problem->outputs[o];
}

static size_t padded(size_t bytes) {
  return (bytes + KILN_ALIGNMENT - 1) / KILN_ALIGNMENT * KILN_ALIGNMENT;
}

/* How far past an aligned address the tensor starts. */
static size_t lead_of(const kiln_operand *tensor) {
  return (size_t)kiln_alignment_of(tensor) % KILN_ALIGNMENT;
}

static size_t bytes_of(const kiln_operand *tensor) {
  const size_t span = (size_t)tensor->span * (size_t)kiln_type_size(tensor->type);
  return tensor->same_as < 0 ? padded(lead_of(tensor) + span) : 0;
}

/* From 0.5 to 2, or from 1 to 8 for an integer: fit for a variance, a divisor or a logarithm. */
static uint64_t random_element(kiln_type type, uint64_t random) {
  switch (type) {
  case KILN_F64:
    return 0x3fe0000000000000 | random >> 11;
  case KILN_F32:
    return 0x3f000000 | random >> 40;
  case KILN_F16:
    return 0x3800 | random >> 53;
  case KILN_BF16:
    return 0x3f00 | random >> 56;
  default:
    return 1 + (random >> 61);
  }
}

/* Uploads a short pattern, and doubles it on the device. */
static kiln_status fill(const kiln_scratch *scratch, int t) {
  const kiln_type type = tensor_at(scratch->problem, t)->type;
  const size_t size = (size_t)kiln_type_size(type), bytes = scratch->regions[t].bytes;
  unsigned char pattern[PATTERN_BYTES];
  uint64_t random = (uint64_t)t;
  for (size_t at = 0; at < sizeof pattern; at += size) {
    random = random * 6364136223846793005 + 1442695040888963407;
    const uint64_t element = random_element(type, random);
    memcpy(pattern + at, &element, size);
  }
  char *start = scratch->regions[t].start;
  KILN_TRY(kiln_upload(scratch->device, start, pattern,
                       bytes < sizeof pattern ? bytes : sizeof pattern));
  for (size_t done = sizeof pattern; done < bytes; done *= 2)
    KILN_TRY(kiln_duplicate(scratch->device, start + done, start,
                            bytes - done < done ? bytes - done : done));
  return KILN_OK;
}

/* The host promises more memory than it has, and ends the process that takes it at its word. */
static double most_bytes(const kiln_device *device) {
  if (device->target->family != KILN_CPU)
    return 0x1p48;
  return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 4;
}

static kiln_status allocate(kiln_scratch *scratch, size_t workspace_bytes) {
  const kiln_problem *problem = scratch->problem;
  double set_bytes = 0;
  for (int t = 0; t < tensor_count(problem); t++)
    set_bytes += (double)bytes_of(tensor_at(problem, t));
  const double rotated = fmin(3.0 * (double)scratch->device->info.cache_bytes, MOST_ROTATED_BYTES);
  scratch->set_count = (int)fmax(1, fmin(ceil(rotated / fmax(set_bytes, 1)), MOST_SETS));
  const double bytes = (double)padded(workspace_bytes) + set_bytes * scratch->set_count;
  if (bytes > most_bytes(scratch->device))
    return KILN_FAIL(KILN_OUT_OF_MEMORY, "%.0f bytes of scratch are more than %s can spare", bytes,
                     scratch->device->name);
  scratch->sets = calloc((size_t)scratch->set_count, sizeof *scratch->sets);
  return scratch->sets ? kiln_alloc(scratch->device, (size_t)bytes, &scratch->workspace)
                       : KILN_NO_MEMORY();
}

static void point_at(kiln_scratch *scratch, int t) {
  const kiln_operand *tensor = tensor_at(scratch->problem, t);
  const int o = t - scratch->problem->info.input_count;
  for (int s = 0; s < scratch->set_count; s++) {
    kiln_args *set = &scratch->sets[s];
    const void *first = tensor->same_as >= 0 ? set->inputs[tensor->same_as]
                                             : scratch->regions[t].start +
                                                   (size_t)s * bytes_of(tensor) + lead_of(tensor);
    if (o < 0)
      set->inputs[t] = first;
    else
      set->outputs[o] = (void *)first;
  }
}

kiln_status kiln_scratch_create(kiln_device *device, const kiln_problem *problem,
                                size_t workspace_bytes, kiln_scratch *scratch) {
  *scratch = (kiln_scratch){.device = device, .problem = problem};
  KILN_TRY(allocate(scratch, workspace_bytes));
  char *next = (char *)scratch->workspace + padded(workspace_bytes);
  for (int t = 0; t < tensor_count(problem); t++) {
    const size_t bytes = bytes_of(tensor_at(problem, t)) * (size_t)scratch->set_count;
    scratch->regions[t] = (struct kiln_region){next, bytes};
    next += bytes;
    point_at(scratch, t);
    /* Outputs too, or the first plan would pay for their page faults. */
    KILN_TRY(fill(scratch, t));
  }
  return KILN_OK;
}

kiln_status kiln_scratch_refresh(const kiln_scratch *scratch) {
  const kiln_problem *problem = scratch->problem;
  for (int o = 0; o < problem->info.output_count; o++)
    if (problem->outputs[o].same_as >= 0)
      KILN_TRY(fill(scratch, problem->outputs[o].same_as));
  return KILN_OK;
}

void kiln_scratch_free(kiln_scratch *scratch) {
  kiln_free(scratch->device, scratch->workspace);
  free(scratch->sets);
}
