#include "timing/buffers.h"

#include <stdlib.h>

#include "kiln/error.h"

/* No power of two, so that a tensor's rows differ. */
enum { PATTERN_ELEMENTS = 61 * 256 };

static int tensor_count(const kiln_problem_info *problem) {
  return problem->input_count + problem->output_count;
}

static const kiln_operand *tensor_at(const kiln_problem_info *problem, int t) {
  return t < problem->input_count ? problem->inputs[t] : problem->outputs[t - problem->input_count];
}

/* How far past an aligned address the tensor starts. */
static size_t lead_of(const kiln_operand *tensor) {
  return (size_t)kiln_type_bytes(tensor->type, tensor->offset) % KILN_ALIGNMENT;
}

/* From one copy of a tensor to the next. */
static size_t pitch_of(const kiln_operand *tensor) {
  const size_t bytes = lead_of(tensor) + (size_t)kiln_type_bytes(tensor->type, tensor->span);
  return (bytes / KILN_ALIGNMENT + 1) * KILN_ALIGNMENT;
}

double kiln_buffers_set_bytes(const kiln_problem_info *problem) {
  double bytes = 0;
  for (int t = 0; t < tensor_count(problem); t++)
    bytes += tensor_at(problem, t)->same_as < 0 ? (double)pitch_of(tensor_at(problem, t)) : 0;
  return bytes;
}

/* SplitMix64. */
static uint64_t next_random(uint64_t *state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/* A float is uniform from -2 to 2, and an integer from -100 to 100 at most. A GPU's clock depends
 * on how many bits toggle, so plainer values would give shorter times than real data do. */
static uint64_t random_element(kiln_type type, uint64_t *state) {
  const uint64_t random = next_random(state);
  const int bits = kiln_type_bits(type);
  if (kiln_type_is_integer(type)) {
    const int64_t least = kiln_type_lowest(type) < -100 ? -100 : kiln_type_lowest(type);
    const int64_t most = kiln_type_highest(type) > 100 ? 100 : kiln_type_highest(type);
    return (random % (uint64_t)(most - least + 1) + (uint64_t)least) & UINT64_MAX >> (64 - bits);
  }
  /* Each binade is half as likely as the one above, and none is subnormal. */
  const int mantissa_bits = kiln_type_mantissa_bits(type), bias = kiln_type_bias(type);
  const int below_one = __builtin_ctzll(random | 1 << 10);
  const uint64_t exponent = (uint64_t)(below_one < bias ? bias - below_one : 1);
  const uint64_t sign = (random >> 11 & 1) << (kiln_type_exponent_bits(type) + mantissa_bits);
  return (sign | exponent << mantissa_bits | random >> 12 >> (52 - mantissa_bits)) &
         UINT64_MAX >> (64 - bits);
}

/* Every type's bits divide 64. */
static uint64_t random_word(kiln_type type, uint64_t *state) {
  uint64_t word = 0;
  for (int at = 0; at < 64; at += kiln_type_bits(type))
    word |= random_element(type, state) << at;
  return word;
}

static void draw_pattern(const kiln_buffers *buffers, int t, uint64_t *pattern, size_t bytes) {
  const kiln_operand *tensor = tensor_at(buffers->problem, t);
  uint64_t state = buffers->seed << 8 | (uint64_t)t;
  for (size_t i = 0; i < bytes / sizeof *pattern; i++)
    pattern[i] = random_word(tensor->type, &state);
  kiln_problem_sample(buffers->source, t, buffers->seed, (char *)pattern + lead_of(tensor));
}

/* Uploads a short pattern, and doubles it on the device. Where the op supplies the values, such as
 * offsets or labels, the pattern is one whole copy. */
static kiln_status fill(const kiln_buffers *buffers, int t) {
  const kiln_operand *tensor = tensor_at(buffers->problem, t);
  const size_t bytes = pitch_of(tensor) * (size_t)buffers->set_count;
  const size_t whole = kiln_problem_sample(buffers->source, t, 0, NULL)
                           ? pitch_of(tensor)
                           : (size_t)kiln_type_bytes(tensor->type, PATTERN_ELEMENTS);
  const size_t pattern_bytes = bytes < whole ? bytes : whole;
  uint64_t *pattern = malloc(pattern_bytes); /* NOLINT(*UnixAPI): a pitch is never 0 */
  if (!pattern)
    return KILN_NO_MEMORY();
  draw_pattern(buffers, t, pattern, pattern_bytes);
  char *start = buffers->allocations[t];
  const kiln_status status = kiln_upload(buffers->device, start, pattern, pattern_bytes);
  free(pattern);
  KILN_TRY(status);
  for (size_t done = pattern_bytes; done < bytes; done *= 2)
    KILN_TRY(kiln_duplicate(buffers->device, start + done, start,
                            bytes - done < done ? bytes - done : done));
  return KILN_OK;
}

static kiln_status allocate(kiln_buffers *buffers, int t) {
  const kiln_operand *tensor = tensor_at(buffers->problem, t);
  const size_t bytes = pitch_of(tensor) * (size_t)buffers->set_count;
  const kiln_status status = kiln_alloc(buffers->device, bytes, &buffers->allocations[t]);
  if (status != KILN_OK)
    return KILN_FAIL(status, "%s: %s", tensor->name, kiln_last_error());
  /* An output is written too, so that no timed run waits for its pages. */
  return t < buffers->problem->input_count
             ? fill(buffers, t)
             : kiln_fill(buffers->device, buffers->allocations[t], 0, bytes);
}

static void point_at(kiln_buffers *buffers, int t) {
  const int same_as = tensor_at(buffers->problem, t)->same_as, owner = same_as < 0 ? t : same_as;
  const kiln_operand *tensor = tensor_at(buffers->problem, owner);
  const int output = t - buffers->problem->input_count;
  for (int s = 0; s < 2 * buffers->set_count; s++) {
    char *first = (char *)buffers->allocations[owner] + lead_of(tensor) +
                  pitch_of(tensor) * (size_t)(s % buffers->set_count);
    if (output < 0)
      buffers->sets[s].inputs[t] = first;
    else
      buffers->sets[s].outputs[output] = first;
  }
}

kiln_status kiln_buffers_allocate(kiln_buffers *buffers) {
  buffers->sets = calloc(2 * (size_t)buffers->set_count, sizeof *buffers->sets);
  if (!buffers->sets)
    return KILN_NO_MEMORY();
  for (int t = 0; t < tensor_count(buffers->problem); t++)
    if (tensor_at(buffers->problem, t)->same_as < 0)
      KILN_TRY(allocate(buffers, t));
  for (int t = 0; t < tensor_count(buffers->problem); t++)
    point_at(buffers, t);
  return KILN_OK;
}

kiln_status kiln_buffers_refresh(const kiln_buffers *buffers) {
  for (int o = 0; o < buffers->problem->output_count; o++)
    if (buffers->problem->outputs[o]->same_as >= 0)
      KILN_TRY(fill(buffers, buffers->problem->outputs[o]->same_as));
  return KILN_OK;
}

void kiln_buffers_free(kiln_buffers *buffers) {
  for (int t = 0; t < tensor_count(buffers->problem); t++)
    kiln_free(buffers->device, buffers->allocations[t]);
  free(buffers->sets);
}
