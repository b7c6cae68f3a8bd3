/* Reads a pool's keys into a kiln_pool, and draws valid indices. */
#include "kiln/check/random.h"
#include "kiln/layout/bytes.h"
#include "pool/op/problem.h"

static kiln_status parse(bool backward, kiln_keys *keys, kiln_problem **problem) {
  enum { PAD = POOL_SETTINGS };
  kiln_pool desc = {0};
  KILN_TRY(kiln_take_tensor(keys, backward ? "dy" : "x", backward, backward ? &desc.dy : &desc.x));
  KILN_TRY(kiln_take_tensor(keys, backward ? "dx" : "y", true, backward ? &desc.dx : &desc.y));
  KILN_TRY(kiln_take_tensor(keys, "indices", true, &desc.indices));
  int kind = KILN_POOL_MAX, counts[PAD + 1];
  int32_t values[PAD + 1][KILN_MAX_RANK];
  const int32_t *given[PAD + 1];
  KILN_TRY(kiln_take_choice(keys, "kind", kiln_pool_kinds, &kind));
  for (int s = 0; s <= PAD; s++) {
    counts[s] = -1;
    KILN_TRY(kiln_take_axes(keys, s == PAD ? "pad" : kiln_pool_settings[s], values[s], &counts[s]));
    given[s] = counts[s] < 0 ? NULL : values[s];
  }
  KILN_TRY(kiln_take_switch(keys, "ceil", &desc.ceil));
  KILN_TRY(kiln_take_switch(keys, "count_pad", &desc.count_pad));
  KILN_TRY(kiln_keys_finish(keys));
  KILN_CHECK(!given[PAD] || (!given[POOL_PAD_LO] && !given[POOL_PAD_HI]),
             "give pad, or pad_lo and pad_hi, but not both");
  if (given[PAD]) {
    given[POOL_PAD_LO] = given[POOL_PAD_HI] = given[PAD];
    counts[POOL_PAD_LO] = counts[POOL_PAD_HI] = counts[PAD];
  }
  desc.kind = (kiln_pool_kind)kind;
  desc.window = given[POOL_WINDOW];
  desc.stride = given[POOL_STRIDE];
  desc.dilation = given[POOL_DILATION];
  desc.pad_lo = given[POOL_PAD_LO];
  desc.pad_hi = given[POOL_PAD_HI];
  return kiln_pool_create(backward, &desc, counts, problem);
}

static kiln_status parse_fwd(kiln_keys *keys, kiln_problem **problem) {
  return parse(false, keys, problem);
}

static kiln_status parse_bwd(kiln_keys *keys, kiln_problem **problem) {
  return parse(true, keys, problem);
}

/* One of a window's taps that is inside the image. */
static int64_t drawn_position(const pool_axis *axis, int64_t window, uint64_t bits) {
  const int64_t start = window * axis->stride - axis->pad_lo;
  const int64_t first = start < 0 ? (axis->dilation - 1 - start) / axis->dilation : 0,
                inside = (axis->size - 1 - start) / axis->dilation + 1;
  const int64_t taps = (inside < axis->window ? inside : axis->window) - first;
  return start + (first + (int64_t)(bits % (uint64_t)taps)) * axis->dilation;
}

static bool sample(const kiln_problem *problem, int input, uint64_t seed, void *first) {
  const pool_form *form = problem->form;
  const kiln_operand *indices = &problem->inputs[input];
  for (int64_t i = 0; input == 1 && first && i < indices->elements; i++) {
    const uint64_t bits = kiln_mix(seed, (uint64_t)i);
    int64_t place = 0, pitch = 1, rest = i;
    for (int a = 0; a < indices->rank - 2; a++) {
      place += pitch * drawn_position(&form->axis[a], rest % form->axis[a].windows, bits >> 20 * a);
      pitch *= form->axis[a].size;
      rest /= form->axis[a].windows;
    }
    kiln_store_bits(first, kiln_type_size(indices->type), kiln_element_offset(indices, i),
                    (uint64_t)place);
  }
  return input == 1;
}

static kiln_split split(const kiln_problem *problem) {
  const pool_form *form = problem->form;
  return (kiln_split){.operands = 1, .result = kiln_type_is_float(form->compute) ? 0 : -1};
}

const kiln_op pool_fwd_op = {.parse = parse_fwd, .split = split};
const kiln_op pool_bwd_op = {.parse = parse_bwd, .sample = sample, .split = split};
