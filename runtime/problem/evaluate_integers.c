/* A fused function's reference in i64: each step is exact in 128 bits, and then saturates. */
#include "problem/problem.h"

static __int128 exact_step(const kiln_step *step, const int64_t *values) {
  const __int128 a = values[step->of[0]], b = values[step->of[1]];
  switch (step->operation) {
  case KILN_OP_NEG:
    return -a;
  case KILN_OP_ADD:
    return a + b;
  case KILN_OP_SUB:
    return a - b;
  case KILN_OP_MUL:
    return a * b;
  case KILN_OP_LT:
    return a < b;
  case KILN_OP_LE:
    return a <= b;
  case KILN_OP_EQ:
    return a == b;
  case KILN_OP_NE:
    return a != b;
  case KILN_OP_WHERE:
    return a != 0 ? b : values[step->of[2]];
  case KILN_OP_ABS:
    return a < 0 ? -a : a;
  case KILN_OP_MIN:
    return a < b ? a : b;
  case KILN_OP_MAX:
    return a > b ? a : b;
  case KILN_OP_FLOOR:
  case KILN_OP_CEIL:
  case KILN_OP_ROUND:
    return a;
  default:
    __builtin_trap(); /* a function with any other step does not compute in i64 */
  }
}

void kiln_problem_evaluate_integers(const kiln_problem *problem, const int64_t *inputs,
                                    int64_t *outputs) {
  const kiln_function *function = problem->function;
  /* The function's scalars are the problem's last. */
  const double *scalars = problem->scalars + problem->info.scalar_count - function->scalar_count;
  int64_t values[KILN_MAX_STEPS];
  for (int i = 0; i < function->step_count; i++) {
    const kiln_step *step = &function->steps[i];
    if (step->operation == KILN_OP_INPUT) {
      values[i] = inputs[step->of[0]];
    } else if (step->operation == KILN_OP_SCALAR || step->operation == KILN_OP_NUMBER) {
      values[i] =
          (int64_t)(step->operation == KILN_OP_SCALAR ? scalars[step->of[0]] : step->number);
    } else {
      const __int128 exact = exact_step(step, values);
      values[i] = exact > INT64_MAX ? INT64_MAX : exact < INT64_MIN ? INT64_MIN : (int64_t)exact;
    }
  }
  for (int o = 0; o < function->output_count; o++)
    outputs[o] = values[function->results[o]];
}
