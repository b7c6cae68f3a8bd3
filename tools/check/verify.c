#include "check/verify.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check/elements.h"
#include "check/reference.h"
#include "check/values.h"

/* An output of up to four times this many elements is checked in full. Of a larger one, about this
 * many are checked at random, as many on its edges, and a few at each end. Where each is a long sum
 * they are fewer, so that the terms stay within a limit. */
enum { MOST_SAMPLED = 1 << 19, LEAST_SAMPLED = 1 << 9, MOST_TERMS = 1 << 27 };

typedef struct examination {
  const trial *on;
  const reference *oracle;
  const void *prepared;
  int output;
  const buffer *memory;
  memory_order order;
  const unsigned char *earlier; /* a result that was right, or NULL */
  int64_t sampled;
  uint64_t inner_mask; /* an element is sampled if its hash has none of these bits */
  uint64_t edge_mask[KILN_MAX_RANK];
} examination;

/* The mask that keeps about `kept` of `count` elements. */
static uint64_t mask_for(int64_t count, int64_t kept) {
  uint64_t mask = 0;
  while (count / (int64_t)(mask + 1) > kept)
    mask = 2 * mask + 1;
  return mask;
}

static bool is_sampled(const examination *exam, const element *at) {
  const kiln_operand *tensor = exam->order.tensor;
  uint64_t mask = exam->inner_mask;
  bool corner = true;
  for (int i = 0; i < tensor->rank; i++) {
    const bool edge = at->coord[i] == 0 || at->coord[i] == tensor->shape[i] - 1;
    mask &= edge ? exam->edge_mask[i] : mask;
    corner &= edge;
  }
  return corner || (mix(0, (uint64_t)at->offset) & mask) == 0;
}

static bool same_bytes(const unsigned char *a, const unsigned char *b, size_t size) {
  return a[0] == b[0] && memcmp(a, b, size) == 0;
}

/* Whether an element still holds what it did before the run. */
static bool is_untouched(const buffer *memory, size_t byte, size_t size) {
  const uint64_t poison = memory->poison * (UINT64_MAX / UINT8_MAX);
  return same_bytes(memory->after + byte,
                    memory->before ? memory->before + byte : (const unsigned char *)&poison, size);
}

static kiln_range allowed_at(const examination *exam, const element *at) {
  const kiln_type type = exam->order.tensor->type;
  kiln_range range = exam->oracle->expect(exam->on, exam->prepared, exam->output, at->coord);
  if (range.low <= range.high)
    range =
        (kiln_range){round_to_type(type, range.low), round_to_type(type, range.high), range.nan};
  if (range.nan && kiln_type_is_integer(type))
    range = (kiln_range){fmin(range.low, 0), fmax(range.high, 0), false};
  return range;
}

static double result_at(const examination *exam, const element *at) {
  return read_value(exam->order.tensor->type, first_element(exam->memory, exam->memory->after),
                    at->offset);
}

/* Beyond the sample: both ends, whatever looks unwritten, and whatever differs from a right run. */
static bool is_wrong(const examination *exam, const element *at, int64_t index) {
  const kiln_operand *tensor = exam->order.tensor;
  const size_t size = (size_t)kiln_type_size(tensor->type);
  const size_t byte = exam->memory->lead + (size_t)at->offset * size;
  const int64_t end = exam->sampled / 32;
  const bool examined = exam->earlier
                            ? !same_bytes(exam->memory->after + byte, exam->earlier + byte, size)
                            : tensor->elements <= 4 * exam->sampled || index < end ||
                                  index >= tensor->elements - end ||
                                  is_untouched(exam->memory, byte, size) || is_sampled(exam, at);
  if (!examined)
    return false;
  const kiln_range allowed = allowed_at(exam, at);
  const double got = result_at(exam, at);
  return isnan(got) ? !allowed.nan : !(allowed.low <= got && got <= allowed.high);
}

static outcome report_wrong(const examination *exam, int64_t index, int64_t count) {
  const kiln_operand *tensor = exam->order.tensor;
  const element at = element_at(&exam->order, index);
  char where[KILN_MAX_RANK * 22] = "", expected[96] = "NaN";
  for (int i = 0, used = 0; i < tensor->rank; i++)
    used += snprintf(where + used, sizeof where - (size_t)used, "%s%" PRId64, i ? "," : "",
                     at.coord[i]);
  const kiln_range allowed = allowed_at(exam, &at);
  const int digits = tensor->type == KILN_F64 ? 17 : 10;
  if (allowed.low == allowed.high)
    snprintf(expected, sizeof expected, "%.*g", digits, allowed.low);
  else if (allowed.low < allowed.high)
    snprintf(expected, sizeof expected, "%.*g to %.*g", digits, allowed.low, digits, allowed.high);
  const size_t size = (size_t)kiln_type_size(tensor->type);
  const bool unwritten =
      is_untouched(exam->memory, exam->memory->lead + (size_t)at.offset * size, size);
  return FAIL(FAILED, "%s[%s] %s %.*g, but should be %s (%" PRId64 " wrong in all)", tensor->name,
              where, unwritten ? "was not written: it is still" : "is", digits,
              result_at(exam, &at), expected, count);
}

static outcome check_elements(examination *exam) {
  const kiln_operand *tensor = exam->order.tensor;
  const int64_t terms = exam->oracle->terms ? exam->oracle->terms(exam->on) + 1 : 1;
  exam->sampled = (int64_t)fmin(MOST_SAMPLED, fmax(LEAST_SAMPLED, MOST_TERMS / (double)terms));
  exam->inner_mask = mask_for(tensor->elements, exam->sampled);
  for (int i = 0; i < tensor->rank && tensor->elements > 0; i++)
    exam->edge_mask[i] =
        mask_for(2 * (tensor->elements / tensor->shape[i]), exam->sampled / tensor->rank);
  int64_t first = INT64_MAX, count = 0;
  const int64_t batch = terms > 1 ? BATCH / 64 : BATCH;
#pragma omp parallel for reduction(min : first) reduction(+ : count) if (tensor->elements > batch)
  for (int64_t start = 0; start < tensor->elements; start += batch) {
    element at = element_at(&exam->order, start);
    for (int64_t i = start; i < start + batch && i < tensor->elements;
         i++, advance(&exam->order, &at)) {
      if (is_wrong(exam, &at, i)) {
        first = i < first ? i : first;
        count++;
      }
    }
  }
  return count == 0 ? SUCCEEDED : report_wrong(exam, first, count);
}

static outcome check_unchanged(const buffer *memory, size_t begin, size_t end,
                               const unsigned char *excused) {
  if (memory->before && memcmp(memory->after + begin, memory->before + begin, end - begin) == 0)
    return SUCCEEDED;
  const size_t size = (size_t)kiln_type_size(memory->tensor->type);
  for (size_t byte = begin; byte < end; byte++)
    if (!is_untouched(memory, byte, 1) && !(excused && excused[(byte - memory->lead) / size]))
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
  if (tensor->elements == tensor->span)
    return SUCCEEDED;
  unsigned char *is_element = allocate((size_t)tensor->span, 1);
  const memory_order order = order_of(tensor);
  element at = {0};
  for (int64_t i = 0; i < tensor->elements; i++, advance(&order, &at))
    is_element[at.offset] = 1;
  const outcome result = check_unchanged(memory, memory->lead, end, is_element);
  free(is_element);
  return result;
}

static outcome check_output(examination *exam, const buffer *memory) {
  exam->memory = memory;
  exam->order = order_of(exam->on->info->outputs[exam->output]);
  unsigned char *earlier =
      memory->known && !exam->oracle->reduces ? allocate(memory->bytes, 1) : NULL;
  outcome result =
      earlier ? from_kiln(kiln_download(exam->on->device, earlier, memory->known, memory->bytes))
              : SUCCEEDED;
  exam->earlier = earlier;
  result = result == SUCCEEDED ? check_elements(exam) : result;
  free(earlier);
  return result;
}

static outcome check_buffer(examination *exam, buffer *memory) {
  const trial *on = exam->on;
  /* Most instances agree to the bit, and then nothing need leave the device. */
  bool equal = false;
  if (memory->known)
    TRY_KILN(kiln_equal(on->device, memory->device, memory->known, memory->bytes, &equal));
  if (equal)
    return SUCCEEDED;
  TRY(buffer_fetch(on->device, memory));
  for (exam->output = 0; exam->output < on->info->output_count; exam->output++)
    if (on->outputs[exam->output] == memory)
      TRY(check_output(exam, memory));
  return check_surroundings(memory);
}

/* Without the memory for it, later results are simply fetched. */
static outcome remember(const trial *on, buffer *memory) {
  if (memory->known || kiln_alloc(on->device, memory->bytes, &memory->known) != KILN_OK)
    return SUCCEEDED;
  return from_kiln(kiln_duplicate(on->device, memory->known, memory->device, memory->bytes));
}

static outcome check_all(trial *on, examination *exam) {
  TRY(buffer_fetch(on->device, &on->workspace));
  TRY(check_surroundings(&on->workspace));
  for (int i = 0; i < on->buffer_count; i++) {
    TRY(check_buffer(exam, &on->buffers[i]));
    if (on->keep_results)
      TRY(remember(on, &on->buffers[i]));
  }
  return SUCCEEDED;
}

outcome verify(trial *on) {
  examination exam = {.on = on, .oracle = reference_of(on->info->op)};
  if (!exam.oracle)
    return FAIL(FAILED, "the verifier has no reference for %s", on->info->op);
  if (!on->prepared)
    on->prepared = exam.oracle->prepare(on);
  exam.prepared = on->prepared;
  const outcome result = check_all(on, &exam);
  on->inputs_in_place &= result == SUCCEEDED;
  return result;
}
