/* Reads a GEMM problem's keys into a kiln_gemm. */
#include "gemm/op/problem.h"

static kiln_status parse(kiln_keys *keys, kiln_problem **problem) {
  double scalars[KILN_MAX_SCALARS];
  kiln_gemm desc = {.scalars = scalars};
  KILN_TRY(kiln_take_tensor(keys, "a", false, &desc.a));
  KILN_TRY(kiln_take_tensor(keys, "b", false, &desc.b));
  KILN_TRY(kiln_take_tensor(keys, "c", true, &desc.c));
  KILN_TRY(kiln_take_tensor(keys, "d", true, &desc.d));
  for (int i = 0; i < KILN_MAX_SCALARS; i++)
    scalars[i] = i != KILN_GEMM_BETA || kiln_is_described(&desc.c);
  KILN_TRY(kiln_take_number(keys, "alpha", &scalars[KILN_GEMM_ALPHA]));
  KILN_TRY(kiln_take_number(keys, "beta", &scalars[KILN_GEMM_BETA]));
  int store = KILN_STORE_SET;
  KILN_TRY(
      kiln_take_choice(keys, "store", (const char *const[]){"set", "atomic_add", NULL}, &store));
  desc.store = (kiln_store)store;

  const kiln_function *function = NULL;
  KILN_TRY(kiln_take_text(keys, "epilogue", &desc.epilogue));
  KILN_TRY(kiln_gemm_epilogue(desc.epilogue, &function));
  KILN_TRY(kiln_take_fused(keys, "epilogue", function, desc.epilogue_inputs,
                           &scalars[KILN_GEMM_SCALAR]));
  KILN_TRY(kiln_keys_finish(keys));
  return kiln_problem_gemm(&desc, problem);
}

static bool sums_fit_i32(const kiln_gemm_form *form) {
  const kiln_type a = form->tensor[KILN_GEMM_A].type, b = form->tensor[KILN_GEMM_B].type;
  const double largest = ((double)kiln_type_highest(a) + 1) * ((double)kiln_type_highest(b) + 1);
  return kiln_type_is_integer(a) && kiln_type_is_integer(b) &&
         largest * (double)form->k <= INT32_MAX;
}

/* No elementwise instance adds atomically, so such a d stays with the main pass. So does a float c,
 * whose NaNs must not show when beta is 0. */
static kiln_split split(const kiln_problem *problem) {
  const kiln_gemm_form *form = problem->form;
  const kiln_gemm_tensor *c = &form->tensor[KILN_GEMM_C];
  const bool sums_apart =
      !form->atomic && (!c->name || kiln_type_is_integer(c->type)) && sums_fit_i32(form);
  return (kiln_split){.operands = 3,
                      .parameters = c->name ? 1U << c->place : 0,
                      .result = form->atomic ? -1 : 0,
                      .function_key = "epilogue",
                      .function_input = -1,
                      .sum_type = sums_apart ? KILN_I32 : KILN_NO_TYPE,
                      .scale = KILN_GEMM_ALPHA,
                      .addend = c->name ? c->place : 0,
                      .addend_scale = KILN_GEMM_BETA,
                      .is_product = true};
}

const kiln_op gemm_op = {.parse = parse, .split = split, .takes_narrow_types = true};
