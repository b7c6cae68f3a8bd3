/* A problem's data on a device, ready for any number of plans to be run and verified. */
#ifndef KILN_TOOLS_TRIAL_H
#define KILN_TOOLS_TRIAL_H

#include "check/buffer.h"
#include "io/npy.h"

enum { MAX_TENSORS = KILN_MAX_INPUTS + KILN_MAX_OUTPUTS };

typedef enum data_kind {
  DATA_RANDOM,   /* floats in (-2, 2), and integers over most of i8 */
  DATA_INTEGERS, /* -8 to 8, on which most arithmetic is exact */
  DATA_ANY_BITS  /* subnormals, infinities and NaNs too */
} data_kind;

/* As `kiln run --data` takes them. */
extern const char *const data_kind_names[];

typedef struct trial_data {
  data_kind kind;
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
  bool from_files;      /* some input's values are the user's */
  bool inputs_in_place; /* on the device, unchanged */
  bool keep_results;    /* set this when several plans will be verified */
  void *prepared;       /* the reference's */
} trial;

/* Destroy it whether or not this succeeds. */
outcome trial_create(kiln_device *device, const kiln_problem *problem, const trial_data *data,
                     trial *made);
void trial_destroy(trial *gone);
/* Poisons the outputs and the workspace, runs the plan and waits for it. */
outcome trial_run(trial *on, const kiln_plan *plan);

/* Stores the element that 64 random bits stand for. */
void write_random(kiln_type type, data_kind kind, void *first, int64_t offset, uint64_t bits);
/* The least that a run must read and write. */
double problem_bytes(const kiln_problem *problem);
/* The multiplications and additions of an op that sums products; otherwise 0. */
double problem_flops(const kiln_problem *problem);

#endif
