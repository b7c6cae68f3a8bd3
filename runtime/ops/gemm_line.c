/* Reads a GEMM problem's line into a kiln_gemm. */
#include "error.h"
#include "ops/gemm.h"
#include "ops/ops.h"
#include "problem/operand.h"

kiln_status kiln_parse_gemm(kiln_words *words, kiln_problem **problem) {
  double scalars[KILN_MAX_SCALARS];
  kiln_tensor_storage storage[KILN_GEMM_ROLES];
  kiln_gemm desc = {.scalars = scalars};
  KILN_TRY(kiln_take_tensor(words, "a", false, &storage[KILN_GEMM_A], &desc.a));
  KILN_TRY(kiln_take_tensor(words, "b", false, &storage[KILN_GEMM_B], &desc.b));
  KILN_TRY(kiln_take_tensor(words, "c", true, &storage[KILN_GEMM_C], &desc.c));
  KILN_TRY(kiln_take_tensor(words, "d", true, &storage[KILN_GEMM_D], &desc.d));
  for (int i = 0; i < KILN_MAX_SCALARS; i++)
    scalars[i] = i != KILN_GEMM_BETA || kiln_is_described(&desc.c);
  KILN_TRY(kiln_take_number(words, "alpha", &scalars[KILN_GEMM_ALPHA]));
  KILN_TRY(kiln_take_number(words, "beta", &scalars[KILN_GEMM_BETA]));
  int store = KILN_STORE_SET;
  KILN_TRY(
      kiln_take_choice(words, "store", (const char *const[]){"set", "atomic_add", NULL}, &store));
  desc.store = (kiln_store)store;

  const kiln_function *function = NULL;
  desc.epilogue = kiln_take_text(words, "epilogue");
  KILN_TRY(kiln_gemm_epilogue(desc.epilogue, &function));
  KILN_TRY(kiln_take_fused(words, "epilogue", function, &storage[KILN_GEMM_OPERAND],
                           desc.epilogue_inputs, &scalars[KILN_GEMM_SCALAR]));
  KILN_TRY(kiln_words_finish(words));
  return kiln_problem_gemm(&desc, problem);
}
