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

const kiln_op gemm_op = {.parse = parse};
