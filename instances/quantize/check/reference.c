/* quantize's reference. A block's largest magnitude is exact, and so is each division's rounding.
 */
#include "kiln/check.h"
#include "kiln/check/elements.h"
#include "kiln/check/estimate.h"
#include "kiln/check/values.h"

typedef struct scales {
  int64_t block[KILN_MAX_RANK];
  double of[]; /* row-major */
} scales;

static int64_t block_of(const kiln_operand *x, const scales *all, const int64_t *coord) {
  int64_t index = 0;
  for (int i = 0; i < x->rank; i++)
    index = index * ((x->shape[i] + all->block[i] - 1) / all->block[i]) + coord[i] / all->block[i];
  return index;
}

static double scale_for(const kiln_problem_info *info, double largest) {
  const kiln_type type = info->outputs[1]->type;
  const double exact =
      kiln_round_to_type(info->compute, largest / kiln_round_to_type(info->outputs[0]->type, 1e9));
  const double nearest = kiln_round_to_type(type, exact);
  if (exact == 0 || nearest == 0)
    return 1;
  return type == KILN_E8M0 && nearest < exact ? kiln_round_to_type(type, 2 * nearest) : nearest;
}

static void *prepare(const kiln_case *on) {
  const kiln_operand *x = on->info->inputs[0];
  const int64_t count = on->info->outputs[1]->elements;
  scales *all = kiln_allocate(1, sizeof *all + (size_t)count * sizeof(double));
  kiln_option_integers(on, "block", all->block);
  const kiln_walk order = kiln_walk_of(x);
  kiln_element at = {0};
  for (int64_t i = 0; i < x->elements; i++, kiln_walk_on(&order, &at)) {
    double *largest = &all->of[block_of(x, all, at.coord)];
    const double size = fabs(kiln_input_value(on, 0, at.offset));
    *largest = isnan(size) || size > *largest ? size : *largest;
  }
  for (int64_t i = 0; i < count; i++)
    all->of[i] = scale_for(on->info, all->of[i]);
  return all;
}

static kiln_range expect(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord) {
  const scales *all = prepared;
  const kiln_operand *x = on->info->inputs[0], *scale = on->info->outputs[1];
  int64_t index = 0;
  if (output == 1) {
    for (int i = 0; i < scale->rank; i++)
      index = index * scale->shape[i] + coord[i];
    return kiln_exactly(all->of[index]);
  }
  for (int i = 0; i < x->rank; i++)
    index += coord[i] * x->strides[i];
  return kiln_exactly(kiln_round_to_type(on->info->compute, kiln_input_value(on, 0, index) /
                                                                all->of[block_of(x, all, coord)]));
}

/* Blocks of equal range would hide a scale that is taken from the wrong one. */
static void complete(const kiln_case *on) {
  const kiln_operand *x = on->info->inputs[0];
  if (on->given || on->kind != KILN_DATA_RANDOM || x->span < x->elements)
    return;
  const kiln_walk order = kiln_walk_of(x);
  kiln_element at = {0};
  for (int64_t i = 0; i < x->elements; i++, kiln_walk_on(&order, &at))
    if (kiln_mix(on->seed, (uint64_t)i) % 37 == 0)
      kiln_write_value(x->type, on->inputs[0], at.offset, 9 * kiln_input_value(on, 0, at.offset));
}

const kiln_reference quantize_reference = {
    .prepare = prepare, .expect = expect, .complete = complete};
