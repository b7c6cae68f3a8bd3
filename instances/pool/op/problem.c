/* What a pool means: its windows, and what is inferred. See docs/pooling.md. */
#include "pool/op/problem.h"

enum { MOST_SETTING = 1 << 24 };

const char *const kiln_pool_settings[] = {"window", "stride", "dilation", "pad_lo", "pad_hi"};
const char *const kiln_pool_kinds[] = {"max", "avg", NULL};

typedef struct builder {
  kiln_problem *problem;
  pool_form *form;
  const kiln_pool *desc;
  kiln_operand image;
  int spatial;
  int64_t settings[POOL_SETTINGS][POOL_SPATIAL]; /* in the order of the tensors' axes */
} builder;

static kiln_status read_image(builder *b) {
  const kiln_pool *desc = b->desc;
  const bool backward = b->form->backward;
  KILN_CHECK(!kiln_is_described(backward ? &desc->x : &desc->dx) &&
                 !kiln_is_described(backward ? &desc->y : &desc->dy),
             "%s has no use for %s", b->problem->info.op, backward ? "x or y" : "dx or dy");
  kiln_tensor_desc image = backward ? desc->dx : desc->x;
  KILN_CHECK(!backward || image.shape, "dx needs its shape, which cannot be inferred");
  image.type = backward && image.type == KILN_NO_TYPE ? desc->dy.type : image.type;
  KILN_CHECK(image.type != KILN_NO_TYPE, "the input %s is missing", backward ? "dy" : "x");
  KILN_TRY(kiln_operand_from(backward ? "dx" : "x", &image, &b->image));
  b->spatial = b->image.rank - 2;
  KILN_CHECK(b->spatial >= 1 && b->spatial <= POOL_SPATIAL,
             "%s has the shape %s, but a pool takes N x C and 1 to 3 more axes", b->image.name,
             KILN_SHAPE_OF(&b->image));
  return KILN_OK;
}

static kiln_status read_settings(builder *b, const int *counts) {
  const kiln_pool *desc = b->desc;
  const int32_t *const given[] = {desc->window, desc->stride, desc->dilation, desc->pad_lo,
                                  desc->pad_hi};
  KILN_CHECK(desc->window, "a pool needs its window");
  for (int s = 0; s < POOL_SETTINGS; s++) {
    const int count = counts && given[s] ? counts[s] : b->spatial, least = s < POOL_PAD_LO;
    KILN_CHECK(count == 1 || count == b->spatial, "%s has %d numbers, but %s has %d spatial axes",
               kiln_pool_settings[s], count, b->image.name, b->spatial);
    for (int i = 0; i < b->spatial; i++) {
      const int64_t value = given[s]           ? given[s][count > 1 ? i : 0]
                            : s == POOL_STRIDE ? b->settings[POOL_WINDOW][i]
                                               : least;
      KILN_CHECK(value >= least && value <= MOST_SETTING,
                 "%s is %" PRId64 ", but should be from %d to 2^24", kiln_pool_settings[s], value,
                 least);
      b->settings[s][i] = value;
    }
    KILN_TRY(
        kiln_problem_add_integers(b->problem, kiln_pool_settings[s], b->settings[s], b->spatial));
  }
  return KILN_OK;
}

static bool sees_only_padding(const pool_axis *axis, int64_t window) {
  const int64_t start = window * axis->stride - axis->pad_lo;
  const int64_t tap = start < 0 ? (axis->dilation - 1 - start) / axis->dilation : 0;
  return tap >= axis->window || start + tap * axis->dilation >= axis->size;
}

/* Between the first window and the last, only a dilation can step over the input. Which windows it
 * does so in repeats within `size` of them. */
static bool has_empty_window(const pool_axis *axis) {
  bool found = sees_only_padding(axis, 0) || sees_only_padding(axis, axis->windows - 1);
  for (int64_t i = 1; axis->dilation > axis->size && i < axis->windows && i <= axis->size; i++)
    found |= sees_only_padding(axis, i);
  return found;
}

static kiln_status count_windows(builder *b) {
  for (int a = 0; a < POOL_SPATIAL; a++) {
    const int i = b->spatial - 1 - a;
    pool_axis *axis = &b->form->axis[a];
    *axis = (pool_axis){1, 1, 1, 1, 1, 0, 0};
    if (i < 0)
      continue;
    *axis = (pool_axis){b->image.shape[2 + i],         0,
                        b->settings[POOL_WINDOW][i],   b->settings[POOL_STRIDE][i],
                        b->settings[POOL_DILATION][i], b->settings[POOL_PAD_LO][i],
                        b->settings[POOL_PAD_HI][i]};
    const int64_t reach = (axis->window - 1) * axis->dilation + 1,
                  padded = axis->size + axis->pad_lo + axis->pad_hi;
    /* With `ceil`, even the first window may overhang, by less than a stride. */
    const int64_t room = padded - reach + (b->desc->ceil ? axis->stride - 1 : 0);
    KILN_CHECK(room >= 0 || axis->size == 0,
               "on axis %d the window spans %" PRId64 ", which is more than the %" PRId64
               " of the padded input",
               2 + i, reach, padded);
    axis->windows = room < 0 ? 0 : room / axis->stride + 1;
    const int64_t started = (axis->size + axis->pad_lo + axis->stride - 1) / axis->stride;
    if (b->desc->ceil && axis->windows > started)
      axis->windows = started;
  }
  return KILN_OK;
}

static kiln_status check_tensors(const builder *b, const kiln_operand *const *tensors,
                                 const kiln_operand *pooled) {
  const pool_form *form = b->form;
  int64_t places = 1;
  for (int a = 0; a < POOL_SPATIAL; a++) {
    places *= form->axis[a].size;
    KILN_CHECK(form->average || tensors[POOL_POOLED]->elements == 0 ||
                   !has_empty_window(&form->axis[a]),
               "on axis %d a window has only padding in it, and so no maximum", 1 + b->spatial - a);
  }
  for (int t = 0; t < POOL_TENSORS && tensors[t]; t++) {
    const kiln_operand *tensor = tensors[t];
    KILN_CHECK(t == POOL_IMAGE || kiln_same_shape(tensor, pooled),
               "%s has the shape %s, but the windows give %s", tensor->name, KILN_SHAPE_OF(tensor),
               KILN_SHAPE_OF(pooled));
    if (t == POOL_INDICES)
      KILN_CHECK(kiln_type_is_integer(tensor->type) &&
                     places - 1 <= kiln_type_highest(tensor->type),
                 "indices is %s, but should be integers that count to %" PRId64,
                 kiln_type_name(tensor->type), places - 1);
    else
      KILN_CHECK(kiln_type_is_float(tensor->type) || !(form->average || form->backward),
                 "%s is %s, but %s takes floats", tensor->name, kiln_type_name(tensor->type),
                 form->backward ? "pool_bwd" : "an average pool");
  }
  return KILN_OK;
}

static void normalise(const builder *b, const kiln_operand *const *tensors) {
  pool_form *form = b->form;
  form->images = b->image.shape[0];
  form->channels = b->image.shape[1];
  bool planes = true; /* images and channels count as one axis */
  for (int t = 0; t < POOL_TENSORS && tensors[t]; t++) {
    const kiln_operand *tensor = tensors[t];
    pool_tensor *to = &form->tensor[t];
    *to = (pool_tensor){tensor->type, kiln_alignment_of(tensor), {0}};
    for (int a = 0; a < b->spatial; a++)
      to->strides[a] = kiln_stride_from_end(tensor, 1 + a);
    to->strides[POOL_N] = tensor->shape[0] > 1 ? tensor->strides[0] : 0;
    to->strides[POOL_C] = form->channels > 1 ? tensor->strides[1] : to->strides[POOL_N];
    planes &= form->channels == 1 || to->strides[POOL_N] == to->strides[POOL_C] * form->channels;
  }
  if (planes) {
    form->channels *= form->images;
    form->images = 1;
  }
  const kiln_type types[] = {tensors[POOL_IMAGE]->type, tensors[POOL_POOLED]->type};
  const kiln_type exact = kiln_type_holds(KILN_F32, types[0])   ? KILN_F32
                          : kiln_type_holds(KILN_F64, types[0]) ? KILN_F64
                                                                : KILN_I64;
  /* A maximum only picks, so it takes any type that holds x. */
  b->problem->info.compute = form->compute =
      form->average || form->backward ? kiln_type_compute(types, 2, false) : exact;
}

static kiln_status add_tensors(builder *b) {
  kiln_problem *problem = b->problem;
  const kiln_pool *desc = b->desc;
  const bool backward = b->form->backward;
  const bool indexed = kiln_is_described(&desc->indices) || (backward && !b->form->average);
  KILN_CHECK(!indexed || !b->form->average, "indices is given, but only kind=max has them");
  kiln_operand pooled = kiln_packed_like(&b->image);
  int64_t order[KILN_MAX_RANK];
  kiln_memory_order(&pooled, order);
  for (int a = 0; a < b->spatial; a++)
    pooled.shape[1 + b->spatial - a] = b->form->axis[a].windows;
  kiln_packed_strides(pooled.rank, pooled.shape, order, pooled.strides);
  if (backward) {
    const kiln_tensor_desc dy = kiln_completed(&desc->dy, &pooled);
    KILN_TRY(kiln_problem_add_input(problem, "dy", &dy));
    KILN_TRY(kiln_problem_add_output(problem, "dx", &desc->dx, &b->image));
  } else {
    KILN_TRY(kiln_problem_add_input(problem, "x", &desc->x));
    KILN_TRY(kiln_problem_add_output(problem, "y", &desc->y, &pooled));
  }
  pooled.type = KILN_I64;
  const kiln_tensor_desc indices = kiln_completed(&desc->indices, &pooled);
  if (indexed)
    KILN_TRY(backward ? kiln_problem_add_input(problem, "indices", &indices)
                      : kiln_problem_add_output(problem, "indices", &indices, &pooled));
  const kiln_operand *const tensors[] = {backward ? problem->outputs : problem->inputs,
                                         backward ? problem->inputs : problem->outputs,
                                         !indexed   ? NULL
                                         : backward ? problem->inputs + 1
                                                    : problem->outputs + 1};
  KILN_TRY(check_tensors(b, tensors, &pooled));
  normalise(b, tensors);
  return KILN_OK;
}

static kiln_status build(builder *b, const int *counts) {
  const kiln_pool *desc = b->desc;
  KILN_CHECK((unsigned)desc->kind <= KILN_POOL_AVG, "kiln_pool: kind is none of its enum's values");
  b->form->average = desc->kind == KILN_POOL_AVG;
  b->form->count_pad = desc->count_pad;
  KILN_CHECK(!desc->count_pad || b->form->average, "count_pad is only for kind=avg");
  KILN_TRY(read_image(b));
  KILN_TRY(kiln_problem_add_option(b->problem, "kind", kiln_pool_kinds[desc->kind]));
  KILN_TRY(read_settings(b, counts));
  KILN_TRY(kiln_problem_add_option(b->problem, "ceil", desc->ceil ? "yes" : "no"));
  if (b->form->average)
    KILN_TRY(kiln_problem_add_option(b->problem, "count_pad", desc->count_pad ? "yes" : "no"));
  KILN_TRY(count_windows(b));
  return add_tensors(b);
}

kiln_status kiln_pool_create(bool backward, const kiln_pool *desc, const int *counts,
                             kiln_problem **problem) {
  KILN_NOT_NULL(problem);
  *problem = NULL;
  KILN_NOT_NULL(desc);
  KILN_CHECK_RESERVED(desc, "kiln_pool");
  builder b = {.desc = desc};
  KILN_TRY(
      kiln_problem_new(backward ? "pool_bwd" : "pool_fwd", NULL, sizeof(pool_form), &b.problem));
  b.form = b.problem->form;
  b.form->backward = backward;
  return kiln_problem_finish(b.problem, build(&b, counts), problem);
}

kiln_status kiln_problem_pool_fwd(const kiln_pool *desc, kiln_problem **problem) {
  return kiln_pool_create(false, desc, NULL, problem);
}

kiln_status kiln_problem_pool_bwd(const kiln_pool *desc, kiln_problem **problem) {
  return kiln_pool_create(true, desc, NULL, problem);
}
