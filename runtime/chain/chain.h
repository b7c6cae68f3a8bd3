/* A chain: a tuned instance, with elementwise passes before or after it for what it does not fuse.
 * The passes meet in temporary tensors in the workspace. See docs/selection.md. */
#ifndef KILN_RUNTIME_CHAIN_H
#define KILN_RUNTIME_CHAIN_H

#include "kiln/op.h"

/* A slot is where a run finds a tensor: the problem's inputs, its outputs, and the temporaries. */
enum {
  KILN_FIRST_OUTPUT = KILN_MAX_INPUTS,
  KILN_FIRST_TEMPORARY = KILN_FIRST_OUTPUT + KILN_MAX_OUTPUTS,
  KILN_MAX_TEMPORARIES = KILN_MAX_INPUTS + 1,
  KILN_MAX_PASSES = KILN_MAX_TEMPORARIES + 1,
  KILN_OWN_SCALAR = KILN_MAX_SCALARS /* a pass keeps the value that its own problem has */
};

/* The slot of each of a pass's tensors, and each scalar's place among the whole problem's. */
typedef struct kiln_wiring {
  uint8_t inputs[KILN_MAX_INPUTS], outputs[KILN_MAX_OUTPUTS], scalars[KILN_MAX_SCALARS];
} kiln_wiring;

typedef struct kiln_pass {
  kiln_problem *problem;
  kiln_wiring wiring;
  const kiln_instance *instance;
  double estimate_us;
} kiln_pass;

typedef struct kiln_chain {
  int pass_count, main;
  kiln_pass passes[KILN_MAX_PASSES];
  int temporary_count;
  size_t offsets[KILN_MAX_TEMPORARIES]; /* from an aligned address */
  size_t temporary_bytes;               /* with the room to align them */
  kiln_options options;                 /* the caller's, with the workspace that those leave */
} kiln_chain;

/* One way to split a problem. KILN_NO_TYPE uses a tensor where it is, and any other type puts a
 * packed temporary of that type in its place. */
typedef struct kiln_recipe {
  uint8_t inputs[KILN_MAX_INPUTS], result;
  bool row_major; /* the inputs' temporaries are, but for the split's `column_major` ones */
  bool unfused;   /* the function gets a pass of its own */
  bool unscaled;  /* so do the scale and the addend. `result` is then the exact sums' type */
} kiln_recipe;

/* A bit for each input that only the problem's fused function reads. */
unsigned kiln_function_inputs(const kiln_problem *problem, const kiln_split *split);

/* Both fill in passes' problems and wiring, and no instances. KILN_INVALID means that the recipe
 * does not work for the problem. The main pass comes first, since it mostly finds no instance. */
kiln_status kiln_chain_begin(const kiln_problem *problem, const kiln_split *split,
                             const kiln_recipe *recipe, kiln_chain *chain);
kiln_status kiln_chain_complete(const kiln_problem *problem, const kiln_split *split,
                                const kiln_recipe *recipe, kiln_chain *chain);
/* Call it even after those fail. */
void kiln_chain_release(kiln_chain *chain);

#endif
