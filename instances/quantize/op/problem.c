/* What quantize means. See docs/quantize.md. */
#include "kiln/op.h"
#include "quantize/op/form.h"

static kiln_status add_operands(kiln_problem *problem, const kiln_quantize *desc) {
  KILN_TRY(kiln_problem_add_input(problem, "x", &desc->x));
  const kiln_operand *x = &problem->inputs[0], like = kiln_packed_like(x);
  KILN_CHECK(kiln_type_is_float(x->type), "x is %s, but quantize takes floats",
             kiln_type_name(x->type));
  KILN_CHECK(desc->y.type != KILN_NO_TYPE, "quantize needs the type of y, as in y=f8e4m3");
  KILN_TRY(kiln_problem_add_output(problem, "y", &desc->y, &like));
  const kiln_operand *y = &problem->outputs[0];
  KILN_CHECK(kiln_type_bits(y->type) <= 8 && y->type != KILN_BOOL && y->type != KILN_E8M0,
             "y is %s, but should be fp8, i8, u8 or a 4-bit type", kiln_type_name(y->type));
  KILN_CHECK(kiln_same_shape(x, y), "y is %s, but x is %s", KILN_SHAPE_OF(y), KILN_SHAPE_OF(x));
  return KILN_OK;
}

/* The scale may leave out axes of size 1. `strides` gets its stride along each of x's axes. */
static kiln_status add_scale(kiln_problem *problem, const kiln_tensor_desc *desc,
                             const int64_t *block, int64_t *strides) {
  const kiln_operand *x = &problem->inputs[0];
  kiln_operand like = {.type = x->type == KILN_F64 ? KILN_F64 : KILN_F32, .rank = x->rank};
  for (int i = 0; i < x->rank; i++)
    like.shape[i] = kiln_ceil_div(x->shape[i], block[i]);
  kiln_packed_strides(like.rank, like.shape, NULL, like.strides);
  KILN_TRY(kiln_problem_add_output(problem, "scale", desc, &like));
  const kiln_operand *scale = &problem->outputs[1];
  KILN_CHECK(kiln_type_is_float(scale->type) &&
                 (!kiln_type_is_narrow(scale->type) || scale->type == KILN_E8M0),
             "scale is %s, but should be e8m0 or a float of 16 bits or more",
             kiln_type_name(scale->type));
  bool fits = scale->elements == 0 ? kiln_same_shape(scale, &like) : true;
  int own = 0;
  for (int i = 0; i <= like.rank; i++) {
    while (own < scale->rank && scale->shape[own] == 1)
      own++;
    if (i == like.rank || like.shape[i] == 1)
      continue;
    fits = fits && own < scale->rank && scale->shape[own] == like.shape[i];
    strides[i] = fits ? scale->strides[own++] : 0;
  }
  KILN_CHECK(fits && own == scale->rank, "scale is %s, but x of %s in blocks of %s needs %s",
             KILN_SHAPE_OF(scale), KILN_SHAPE_OF(x), kiln_show_shape(x->rank, block).text,
             KILN_SHAPE_OF(&like));
  return KILN_OK;
}

static quantize_axis axis_of(int64_t size, int64_t block, const int64_t strides[TENSORS]) {
  return (quantize_axis){kiln_extent_of(size),
                         kiln_extent_of(block),
                         kiln_extent_of(kiln_ceil_div(size, block)),
                         {strides[X], strides[Y], strides[SCALE]}};
}

/* An axis continues one that is a single block, or one of whole blocks whose scales it continues.
 */
static bool merge(quantize_axis *inner, const quantize_axis *outer) {
  const int64_t size = inner->size.size;
  if (outer->strides[X] != size * inner->strides[X] ||
      outer->strides[Y] != size * inner->strides[Y])
    return false;
  if (inner->blocks.size == 1) {
    *inner = axis_of(size * outer->size.size, size * outer->block.size,
                     (int64_t[]){inner->strides[X], inner->strides[Y], outer->strides[SCALE]});
    return true;
  }
  if (outer->block.size > 1 || size % inner->block.size ||
      outer->strides[SCALE] != inner->blocks.size * inner->strides[SCALE])
    return false;
  *inner = axis_of(size * outer->size.size, inner->block.size, inner->strides);
  return true;
}

static void normalise(kiln_problem *problem, const int64_t *block, const int64_t *scale_strides) {
  quantize_form *form = problem->form;
  const kiln_operand *const tensors[] = {&problem->inputs[0], &problem->outputs[0],
                                         &problem->outputs[1]};
  const kiln_operand *x = tensors[X];
  form->elements = x->elements;
  form->blocks = tensors[SCALE]->elements;
  form->largest = kiln_type_largest(tensors[Y]->type);
  form->compute = problem->info.compute =
      x->type == KILN_F64 || tensors[SCALE]->type == KILN_F64 ? KILN_F64 : KILN_F32;
  for (int t = 0; t < TENSORS; t++)
    form->type[t] = tensors[t]->type, form->alignment[t] = kiln_alignment_of(tensors[t]);
  for (int i = 0; i < KILN_MAX_RANK; i++)
    form->axis[i] = axis_of(1, 1, (int64_t[TENSORS]){0});
  int64_t order[KILN_MAX_RANK];
  kiln_memory_order(x, order);
  for (int i = x->rank - 1; i >= 0 && x->elements > 0; i--) {
    const int64_t at = order[i];
    const quantize_axis next =
        axis_of(x->shape[at], block[at],
                (int64_t[]){x->strides[at], tensors[Y]->strides[at], scale_strides[at]});
    if (x->shape[at] > 1 && (form->rank == 0 || !merge(&form->axis[form->rank - 1], &next)))
      form->axis[form->rank++] = next;
  }
  form->rank += form->rank == 0;
}

static kiln_status build(kiln_problem *problem, const kiln_quantize *desc) {
  KILN_TRY(add_operands(problem, desc));
  const kiln_operand *x = &problem->inputs[0];
  int64_t block[KILN_MAX_RANK] = {0}, scale_strides[KILN_MAX_RANK] = {0};
  for (int i = 0; i < x->rank; i++) {
    KILN_CHECK(!desc->block || desc->block[i] > 0,
               "block has the size %" PRId64 " along axis %d, but each is 1 or more",
               desc->block[i], i);
    block[i] = kiln_max(1, kiln_min(desc->block ? desc->block[i] : INT64_MAX, x->shape[i]));
  }
  if (x->rank > 0)
    KILN_TRY(kiln_problem_add_integers(problem, "block", block, x->rank));
  KILN_TRY(add_scale(problem, &desc->scale, block, scale_strides));
  normalise(problem, block, scale_strides);
  return KILN_OK;
}

kiln_status kiln_problem_quantize(const kiln_quantize *desc, kiln_problem **problem) {
  KILN_NOT_NULL(problem);
  *problem = NULL;
  KILN_NOT_NULL(desc);
  KILN_CHECK_RESERVED(desc, "kiln_quantize");
  kiln_problem *made = NULL;
  KILN_TRY(kiln_problem_new("quantize", NULL, sizeof(quantize_form), &made));
  return kiln_problem_finish(made, build(made, desc), problem);
}

static kiln_status parse(kiln_keys *keys, kiln_problem **problem) {
  int64_t block[KILN_MAX_RANK];
  kiln_quantize desc = {.block = block};
  KILN_TRY(kiln_take_tensor(keys, "x", false, &desc.x));
  KILN_TRY(kiln_take_tensor(keys, "y", true, &desc.y));
  KILN_TRY(kiln_take_tensor(keys, "scale", true, &desc.scale));
  for (int i = 0; i < KILN_MAX_RANK; i++)
    block[i] = INT64_MAX;
  if (desc.x.rank > 0 && desc.x.rank <= KILN_MAX_RANK)
    KILN_TRY(kiln_take_integers(keys, "block", block, desc.x.rank));
  KILN_TRY(kiln_keys_finish(keys));
  return kiln_problem_quantize(&desc, problem);
}

const kiln_op quantize_op = {.parse = parse, .takes_narrow_types = true};
