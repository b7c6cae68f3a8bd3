/* Valid lengths, offsets and tables, for the verifier and the timer. */
#include "attention/op/problem.h"
#include "kiln/check/random.h"

static void put(const kiln_operand *tensor, void *first, int64_t index, int64_t value) {
  ((int32_t *)first)[kiln_element_offset(tensor, index)] = (int32_t)value;
}

/* Lengths that fill the tokens if they can, each at least half of `most` if there are enough. */
static void draw_offsets(const kiln_operand *offsets, void *first, int64_t tokens, int64_t most,
                         kiln_random *random) {
  const int64_t count = offsets->elements - 1;
  const int64_t least = count * (most / 2) <= tokens ? most / 2 : 0;
  int64_t start = 0;
  for (int64_t i = 0; i < count; i++) {
    put(offsets, first, i, start);
    const int64_t left = tokens - start, later = count - 1 - i, mean = left / (later + 1);
    /* Drawn evenly about the mean, so that the last ones are not all at a bound. */
    const int64_t spread = kiln_max(0, kiln_min(mean - least, most - mean));
    const int64_t drawn = kiln_random_between(random, mean - spread, mean + spread);
    start += kiln_min(most, kiln_min(kiln_max(drawn, left - later * most), left - later * least));
  }
  put(offsets, first, count, start);
}

/* Where `index` goes in a permutation of `count`. Each round permutes a power of two, and rounds go
 * on until one lands inside. */
static int64_t permuted(uint64_t index, uint64_t count, uint64_t seed) {
  const int bits = 64 - __builtin_clzll(count | 2);
  const uint64_t mask = (UINT64_C(1) << bits) - 1;
  do {
    for (uint64_t round = 0; round < 3; round++) {
      index = (index * (kiln_mix(seed, round) | 1) + round + 1) & mask;
      index ^= index >> bits / 2;
    }
  } while (index >= count);
  return (int64_t)index;
}

bool kiln_attention_sample(const kiln_problem *problem, int input, uint64_t seed, void *first) {
  const attention_form *form = problem->form;
  const kiln_operand *tensor = &problem->inputs[input];
  int role = CU_SEQLENS_Q;
  while (role <= BLOCK_TABLE && !(has(form, role) && form->tensor[role].place == input))
    role++;
  if (role > BLOCK_TABLE || !first)
    return role <= BLOCK_TABLE;
  kiln_random random = {.seed = seed};
  const uint64_t pages = (uint64_t)kiln_max(form->pages, 1);
  if (role == CU_SEQLENS_Q)
    draw_offsets(tensor, first, form->query_tokens, form->max_queries, &random);
  if (role == CU_SEQLENS_K)
    draw_offsets(tensor, first, form->key_tokens, form->max_keys, &random);
  for (int64_t i = 0; role >= SEQLENS_K && i < tensor->elements; i++)
    put(tensor, first, i,
        role == BLOCK_TABLE
            ? permuted((uint64_t)i % pages, pages, seed)
            : kiln_random_between(&random, (form->max_keys + 1) / 2, form->max_keys));
  return true;
}
