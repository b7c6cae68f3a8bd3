/* A problem's data on a device, ready for any number of plans to be run and verified. */
#ifndef KILN_TOOLS_TRIAL_H
#define KILN_TOOLS_TRIAL_H

#include "check/buffer.h"
#include "io/npy.h"
#include "kiln/check.h"

enum { MAX_TENSORS = KILN_MAX_INPUTS + KILN_MAX_OUTPUTS };

/* As `kiln run --data` takes them. */
extern const char *const data_kind_names[KILN_DATA_KINDS];

typedef struct trial_data {
  kiln_data_kind kind;
  uint64_t seed;
  const npy_array *files[KILN_MAX_INPUTS]; /* values for an input, in place of random ones */
} trial_data;

typedef struct trial {
  kiln_device *device;
  const kiln_problem *problem;
  const kiln_problem_info *info;
  int buffer_count;
  buffer buffers[MAX_TENSORS];
  buffer *inputs[KILN_MAX_INPUTS], *outputs[KILN_MAX_OUTPUTS]; /* `same:` tensors share one */
  kiln_args args;
  kiln_operand workspace_tensor;
  buffer workspace;
  kiln_case host; /* what the reference sees */
  const kiln_reference *reference;
  bool inputs_in_place; /* on the device, unchanged */
  bool keep_results;    /* set this when several plans will be verified */
  /* Told how far the verifier is through an output. May be NULL. */
  void (*progress)(double fraction, const char *output);
  void *prepared; /* the reference's */
} trial;

/* Destroy it whether or not this succeeds. */
outcome trial_create(kiln_device *device, const kiln_problem *problem, const trial_data *data,
                     trial *made);
void trial_destroy(trial *gone);
/* Poisons the outputs and the workspace, runs the plan and waits for it. */
outcome trial_run(trial *on, const kiln_plan *plan);

/* The least that a run must read and write. */
double problem_bytes(const kiln_problem *problem);
/* The multiplications and additions of an op that sums products; otherwise 0. */
double problem_flops(const kiln_problem *problem);

#endif
