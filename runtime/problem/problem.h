/* A problem: its tensors, scalars and options, whatever the op. Once finished it never changes. */
#ifndef KILN_RUNTIME_PROBLEM_H
#define KILN_RUNTIME_PROBLEM_H

#include <stdatomic.h>

#include "kiln/pack.h"

#define KILN_MAX_LINE 8192
#define KILN_MAX_OPTIONS 12
#define KILN_MAX_NAME 56

struct kiln_problem {
  kiln_problem_info info;
  atomic_int references;
  const kiln_function *function;
  kiln_operand inputs[KILN_MAX_INPUTS], outputs[KILN_MAX_OUTPUTS];
  const kiln_operand *input_list[KILN_MAX_INPUTS], *output_list[KILN_MAX_OUTPUTS];
  /* For each output, a bit for each input whose very memory it may be. */
  uint32_t in_place[KILN_MAX_OUTPUTS];
  /* Likewise, for the input whose memory it must be. */
  uint32_t updated[KILN_MAX_OUTPUTS];
  double scalars[KILN_MAX_SCALARS];
  const char *scalar_names[KILN_MAX_SCALARS];
  struct kiln_bounds {
    bool apply;
    double least, most;
  } scalar_bounds[KILN_MAX_SCALARS];
  int name_count;
  char names[KILN_MAX_INPUTS + KILN_MAX_SCALARS][KILN_MAX_NAME];
  int option_count;
  struct kiln_option {
    const char *key;
    char value[96];
  } options[KILN_MAX_OPTIONS];
  char *line, *key;
  uint64_t hash; /* of the key */
  /* Another op whose instances can solve it too, and its form for those. The op may be NULL. */
  struct kiln_equivalent {
    const char *op;
    const void *form;
  } equivalent;
  /* The op's normalised form, of the size that it asked for. */
  _Alignas(max_align_t) unsigned char form[];
};

/* An op builds a problem in this order: new, inputs, outputs and options, finish. */
kiln_problem *kiln_problem_new(const char *op, const kiln_function *function, size_t form_bytes);
kiln_status kiln_problem_add_input(kiln_problem *problem, const char *name,
                                   const kiln_tensor_desc *desc);
/* `inferred` supplies whatever `desc` leaves out. Its strides must be packed. */
kiln_status kiln_problem_add_output(kiln_problem *problem, const char *name,
                                    const kiln_tensor_desc *desc, const kiln_operand *inferred);
void kiln_problem_add_option(kiln_problem *problem, const char *key, const char *value);
void kiln_problem_add_scalar(kiln_problem *problem, const char *name, double value);
/* A scalar with a range, which each run's value must keep to as well. */
kiln_status kiln_problem_add_bounded(kiln_problem *problem, const char *name, double value,
                                     double least, double most);
kiln_status kiln_check_scalar(const kiln_problem *problem, int scalar, double value);
/* "PREFIX.NAME", kept by the problem, for a fused function's input or scalar. */
const char *kiln_problem_prefixed(kiln_problem *problem, const char *prefix, const char *name);
/* Takes the status so far. Hands the problem over if all is well, and else destroys it. */
kiln_status kiln_problem_finish(kiln_problem *problem, kiln_status status, kiln_problem **result);

kiln_problem *kiln_problem_retain(kiln_problem *problem);

/* What a function computes in, for these tensors and the problem's scalars. */
kiln_type kiln_compute_type(const kiln_problem *problem);
/* Whether it would compute in integers, but for the value of a scalar. */
bool kiln_scalars_need_floats(const kiln_problem *problem);

#endif
