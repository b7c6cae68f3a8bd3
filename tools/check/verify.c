#include "check/verify.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kiln/check.h"
#include "kiln/check/elements.h"
#include "kiln/check/values.h"

/* An output of up to four times this many elements is checked in full. Of a larger one, about this
 * many are checked at random, as many on its edges, and a few at each end. Where each is a long sum
 * they are fewer, so that the terms stay near a limit. Where even the fewest would pass a hard
 * limit, only as many as it allows are checked, evenly spaced from the first to the last. */
enum { MOST_SAMPLED = 1 << 19, LEAST_SAMPLED = 1 << 9, MOST_TERMS = 1 << 27, HARD_LIMIT = 1 << 30 };

typedef struct verification {
  const trial *on;
  const void *prepared;
  int output;
  const buffer *memory;
  kiln_walk order;
  const unsigned char *earlier; /* a result that was right, or NULL */
  int64_t sampled;
  int64_t spacing;     /* under the hard limit; otherwise 0 */
  uint64_t inner_mask; /* an element is sampled if its hash has none of these bits */
  uint64_t edge_mask[KILN_MAX_RANK];
} verification;

/* The mask that keeps about `kept` of `count` elements. */
static uint64_t mask_for(int64_t count, int64_t kept) {
  uint64_t mask = 0;
  while (count / (int64_t)(mask + 1) > kept)
    mask = 2 * mask + 1;
  return mask;
}

static bool is_sampled(const verification *state, const kiln_element *at) {
  const kiln_operand *tensor = state->order.tensor;
  uint64_t mask = state->inner_mask;
  bool corner = true;
  for (int i = 0; i < tensor->rank; i++) {
    const bool edge = at->coord[i] == 0 || at->coord[i] == tensor->shape[i] - 1;
    mask &= edge ? state->edge_mask[i] : mask;
    corner &= edge;
  }
  return corner || (kiln_mix(0, (uint64_t)at->offset) & mask) == 0;
}

/* The bits of an element, in an image of a buffer. */
static uint64_t code_at(const buffer *memory, const unsigned char *image, int64_t offset) {
  const int bits = kiln_type_bits(memory->tensor->type);
  uint64_t code = memory->poison * (UINT64_MAX / UINT8_MAX);
  if (image)
    memcpy(&code, image + memory->lead + offset * bits / 8, (size_t)(bits + 7) / 8);
  return code >> offset * bits % 8 & UINT64_MAX >> (64 - bits);
}

/* Whether an element still holds what it did before the run. */
static bool is_untouched(const buffer *memory, int64_t offset) {
  return code_at(memory, memory->after, offset) == code_at(memory, memory->before, offset);
}

/* The right values of an element. They are long doubles, which hold every i64. */
typedef struct allowed_values {
  long double low, high;
  bool nan;
} allowed_values;

static long double value_at(kiln_type type, const void *array, int64_t at) {
  /* A bool that is stored as neither 0 nor 1 is wrong, or was never written. */
  if (kiln_type_class_of(type) == KILN_CLASS_BOOL)
    return ((const uint8_t *)array)[at];
  return kiln_type_is_integer(type) ? (long double)kiln_read_integer(type, array, at)
                                    : kiln_read_value(type, array, at);
}

static long double stored_as(kiln_type type, double value) {
  kiln_any_element element = {0};
  kiln_write_value(type, &element, 0, value);
  return value_at(type, &element, 0);
}

static allowed_values allowed_at(const verification *state, const kiln_element *at) {
  const kiln_type type = state->order.tensor->type;
  const kiln_reference *reference = state->on->reference;
  const kiln_case *on = &state->on->host;
  int64_t integer = 0;
  if (reference->expect_integer &&
      reference->expect_integer(on, state->prepared, state->output, at->coord, &integer)) {
    kiln_any_element element = {0};
    kiln_write_integer(type, &element, 0, integer);
    return (allowed_values){value_at(type, &element, 0), value_at(type, &element, 0), false};
  }
  const kiln_range range = reference->expect(on, state->prepared, state->output, at->coord);
  allowed_values allowed = {INFINITY, -INFINITY, false};
  if (range.low <= range.high) {
    allowed.low = stored_as(type, range.low);
    allowed.high = stored_as(type, range.high);
    /* Only bool needs this: its conversion is not monotonic. */
    if (range.low <= 0 && range.high >= 0)
      allowed = (allowed_values){fminl(allowed.low, 0), fmaxl(allowed.low, allowed.high), false};
  }
  if (!range.nan)
    return allowed;
  /* A type with no NaN stores a number for it. fminl and fmaxl pass over a NaN. */
  const long double nan = stored_as(type, NAN);
  return (allowed_values){fminl(allowed.low, nan), fmaxl(allowed.high, nan), isnan(nan)};
}

static long double result_at(const verification *state, const kiln_element *at) {
  return value_at(state->order.tensor->type, first_element(state->memory, state->memory->after),
                  at->offset);
}

/* Beyond the sample: both ends, whatever looks unwritten, and whatever differs from a right run. */
static bool is_examined(const verification *state, const kiln_element *at, int64_t index) {
  const kiln_operand *tensor = state->order.tensor;
  const int64_t end = state->sampled / 32;
  if (state->earlier)
    return code_at(state->memory, state->memory->after, at->offset) !=
           code_at(state->memory, state->earlier, at->offset);
  if (is_untouched(state->memory, at->offset))
    return true;
  if (state->spacing > 0)
    return index % state->spacing == 0 || index == tensor->elements - 1;
  return tensor->elements <= 4 * state->sampled || index < end || index >= tensor->elements - end ||
         is_sampled(state, at);
}

static bool is_left(const verification *state, const kiln_element *at) {
  const trial *on = state->on;
  return on->reference->is_left &&
         on->reference->is_left(&on->host, state->prepared, state->output, at->coord);
}

static bool is_wrong(const verification *state, const kiln_element *at) {
  if (is_left(state, at))
    return !is_untouched(state->memory, at->offset);
  const allowed_values allowed = allowed_at(state, at);
  const long double got = result_at(state, at);
  return isnan(got) ? !allowed.nan : !(allowed.low <= got && got <= allowed.high);
}

static outcome report_wrong(const verification *state, int64_t index, int64_t count) {
  const kiln_operand *tensor = state->order.tensor;
  const kiln_element at = kiln_element_at(&state->order, index);
  char where[KILN_MAX_RANK * 22] = "", expected[96] = "NaN";
  for (int i = 0, used = 0; i < tensor->rank; i++)
    used += snprintf(where + used, sizeof where - (size_t)used, "%s%" PRId64, i ? "," : "",
                     at.coord[i]);
  if (is_left(state, &at))
    return FAIL(FAILED, "%s[%s] was written, but should be left as it was", tensor->name, where);
  const allowed_values allowed = allowed_at(state, &at);
  const int digits = kiln_type_is_integer(tensor->type)  ? 19
                     : kiln_type_bits(tensor->type) > 32 ? 17
                                                         : 10;
  if (allowed.low == allowed.high)
    snprintf(expected, sizeof expected, "%.*Lg", digits, allowed.low);
  else if (allowed.low < allowed.high)
    snprintf(expected, sizeof expected, "%.*Lg to %.*Lg", digits, allowed.low, digits,
             allowed.high);
  const bool unwritten = is_untouched(state->memory, at.offset);
  return FAIL(FAILED, "%s[%s] %s %.*Lg, but should be %s (%" PRId64 " wrong %s)", tensor->name,
              where, unwritten ? "was not written: it is still" : "is", digits,
              result_at(state, &at), expected, count, state->spacing ? "or more" : "in all");
}

static void choose_sample(verification *state, int64_t terms) {
  const kiln_operand *tensor = state->order.tensor;
  state->sampled = (int64_t)fmin(MOST_SAMPLED, fmax(LEAST_SAMPLED, MOST_TERMS / (double)terms));
  state->inner_mask = mask_for(tensor->elements, state->sampled);
  for (int i = 0; i < tensor->rank && tensor->elements > 0; i++)
    state->edge_mask[i] =
        mask_for(2 * (tensor->elements / tensor->shape[i]), state->sampled / tensor->rank);
  /* An odd spacing does not keep to one column. */
  const int64_t affordable = HARD_LIMIT / terms + 1;
  const bool scarce = affordable < 4 * (int64_t)LEAST_SAMPLED && affordable < tensor->elements;
  state->spacing = scarce ? ((tensor->elements + affordable - 1) / affordable) | 1 : 0;
}

static outcome check_elements(verification *state) {
  const trial *on = state->on;
  const kiln_operand *tensor = state->order.tensor;
  const int64_t terms = on->reference->terms ? on->reference->terms(&on->host) + 1 : 1;
  choose_sample(state, terms);
  const int64_t batch = state->spacing > 0 ? state->spacing
                        : terms > 1 << 16  ? 1 + tensor->elements / 4096
                        : terms > 1        ? KILN_WALK_BATCH / 64
                                           : KILN_WALK_BATCH;
  int64_t first = INT64_MAX, count = 0, done = 0;
#pragma omp parallel for schedule(dynamic) reduction(min : first)                                  \
    reduction(+ : count) if (tensor->elements > batch)
  for (int64_t start = 0; start < tensor->elements; start += batch) {
    kiln_element at = kiln_element_at(&state->order, start);
    /* An unwritten output must not cost a long sum for each of its elements. */
    for (int64_t i = start; i < start + batch && i < tensor->elements && !(state->spacing && count);
         i++, kiln_walk_on(&state->order, &at)) {
      if (is_examined(state, &at, i) && is_wrong(state, &at)) {
        first = i < first ? i : first;
        count++;
      }
    }
    if (on->progress) {
#pragma omp critical
      on->progress(fmin(1, (double)(done += batch) / (double)tensor->elements), tensor->name);
    }
  }
  return count == 0 ? SUCCEEDED : report_wrong(state, first, count);
}

/* `excused` has the bits that may change, from the first element on. */
static outcome check_unchanged(const buffer *memory, size_t begin, size_t end,
                               const unsigned char *excused) {
  if (memory->before && memcmp(memory->after + begin, memory->before + begin, end - begin) == 0)
    return SUCCEEDED;
  for (size_t byte = begin; byte < end; byte++)
    if ((memory->after[byte] ^ (memory->before ? memory->before[byte] : memory->poison)) &
        ~(excused ? excused[byte - memory->lead] : 0))
      return FAIL(FAILED, "a stray write changed %s %s, %td bytes from its first element",
                  memory->written ? "a gap or a guard zone of" : "the input", memory->tensor->name,
                  (ptrdiff_t)(byte - memory->lead));
  return SUCCEEDED;
}

/* Everything but an output's own elements must be as it was. */
static outcome check_surroundings(const buffer *memory) {
  const kiln_operand *tensor = memory->tensor;
  const size_t end = memory->bytes - GUARD_BYTES;
  TRY(check_unchanged(memory, 0, memory->lead, NULL));
  TRY(check_unchanged(memory, end, memory->bytes, NULL));
  if (!memory->written)
    return check_unchanged(memory, memory->lead, end, NULL);
  if (tensor->elements == tensor->span && tensor->span % 2 * kiln_type_bits(tensor->type) != 4)
    return SUCCEEDED;
  unsigned char *is_element = allocate(end - memory->lead, 1);
  const kiln_walk order = kiln_walk_of(tensor);
  kiln_element at = {0};
  for (int64_t i = 0; i < tensor->elements; i++, kiln_walk_on(&order, &at))
    kiln_write_code(tensor->type, is_element, at.offset, UINT64_MAX);
  const outcome result = check_unchanged(memory, memory->lead, end, is_element);
  free(is_element);
  return result;
}

static outcome check_output(verification *state, const buffer *memory) {
  state->memory = memory;
  state->order = kiln_walk_of(state->on->info->outputs[state->output]);
  unsigned char *earlier =
      memory->known && !state->on->reference->reduces ? allocate(memory->bytes, 1) : NULL;
  outcome result =
      earlier ? from_kiln(kiln_download(state->on->device, earlier, memory->known, memory->bytes))
              : SUCCEEDED;
  state->earlier = earlier;
  result = result == SUCCEEDED ? check_elements(state) : result;
  free(earlier);
  return result;
}

static outcome check_buffer(verification *state, buffer *memory) {
  const trial *on = state->on;
  /* Most instances agree to the bit, and then nothing need leave the device. */
  bool equal = false;
  if (memory->known)
    TRY_KILN(kiln_equal(on->device, memory->device, memory->known, memory->bytes, &equal));
  if (equal)
    return SUCCEEDED;
  TRY(buffer_fetch(on->device, memory));
  for (state->output = 0; state->output < on->info->output_count; state->output++)
    if (on->outputs[state->output] == memory)
      TRY(check_output(state, memory));
  return check_surroundings(memory);
}

/* Without the memory for it, later results are simply fetched. */
static outcome remember(const trial *on, buffer *memory) {
  if (memory->known || kiln_alloc(on->device, memory->bytes, &memory->known) != KILN_OK)
    return SUCCEEDED;
  return from_kiln(kiln_duplicate(on->device, memory->known, memory->device, memory->bytes));
}

static outcome check_all(trial *on, verification *state) {
  TRY(buffer_fetch(on->device, &on->workspace));
  TRY(check_surroundings(&on->workspace));
  for (int i = 0; i < on->buffer_count; i++) {
    TRY(check_buffer(state, &on->buffers[i]));
    if (on->keep_results)
      TRY(remember(on, &on->buffers[i]));
  }
  return SUCCEEDED;
}

outcome verify(trial *on) {
  if (!on->prepared && on->reference->prepare)
    on->prepared = on->reference->prepare(&on->host);
  verification state = {.on = on, .prepared = on->prepared};
  const outcome result = check_all(on, &state);
  on->inputs_in_place &= result == SUCCEEDED;
  return result;
}
