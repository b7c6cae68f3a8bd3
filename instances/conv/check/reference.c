/* Convolution in float64, straight from its definition: tap r joins y's position q to x's
 * q * stride + r * dilation - pad. */
#include <string.h>

#include "gemm/check/products.h"

enum { X, W, Y };

typedef struct prepared_conv {
  const kiln_operand *tensor[3];
  int sought;   /* which of them the op gives */
  int input[3]; /* the others' places */
  int rank;
  int64_t stride[KILN_MAX_RANK], dilation[KILN_MAX_RANK], pad[KILN_MAX_RANK], groups[KILN_MAX_RANK];
  const double *values[3]; /* of the inputs, by offset */
  bool infinite;           /* w, or for dw dy, has an infinity or a NaN */
} prepared_conv;

static prepared_conv describe(const kiln_case *on) {
  const kiln_problem_info *info = on->info;
  prepared_conv conv = {.sought = strstr(info->op, "data")     ? X
                                  : strstr(info->op, "weight") ? W
                                                               : Y};
  conv.input[W] = 1;
  conv.input[Y] = conv.sought == W;
  for (int t = X; t <= Y; t++)
    conv.tensor[t] = t == conv.sought ? info->outputs[0] : info->inputs[conv.input[t]];
  conv.rank = kiln_option_integers(on, "stride", conv.stride);
  kiln_option_integers(on, "dilation", conv.dilation);
  kiln_option_integers(on, "pad_lo", conv.pad);
  kiln_option_integers(on, "groups", conv.groups);
  return conv;
}

static void *prepare(const kiln_case *on) {
  const kiln_operand *const *inputs = on->info->inputs;
  prepared_conv *conv =
      kiln_allocate(1, sizeof *conv + (size_t)(inputs[0]->span + inputs[1]->span) * sizeof(double));
  *conv = describe(on);
  for (int t = X; t <= Y; t++) {
    const int input = conv->input[t];
    if (t == conv->sought)
      continue;
    double *values = (double *)(conv + 1) + input * inputs[0]->span;
#pragma omp parallel for if (inputs[input]->span > 1 << 14)
    for (int64_t i = 0; i < inputs[input]->span; i++)
      values[i] = kiln_input_value(on, input, i);
    conv->values[t] = values;
    for (int64_t i = 0; input == 1 && i < inputs[1]->span && !conv->infinite; i++)
      conv->infinite = !isfinite(values[i]);
  }
  return conv;
}

/* The tensor whose spatial axes an element sums over. */
static int summed_of(const prepared_conv *conv) {
  return conv->sought == W ? Y : W;
}

/* Each element sums over the filter's taps, or for dw over y's positions. */
static int64_t spatial_terms(const prepared_conv *conv) {
  int64_t terms = 1;
  for (int i = 0; i < conv->rank; i++)
    terms *= conv->tensor[summed_of(conv)]->shape[2 + i];
  return terms;
}

/* And over a group's channels, a group's filters, or the images. */
static int64_t other_terms(const prepared_conv *conv) {
  const kiln_operand *w = conv->tensor[W];
  return conv->sought == Y   ? w->shape[1]
         : conv->sought == X ? w->shape[0] / *conv->groups
                             : conv->tensor[X]->shape[0];
}

static int64_t terms_of(const kiln_case *on) {
  const prepared_conv conv = describe(on);
  double terms = (double)spatial_terms(&conv) * (double)other_terms(&conv);
  for (int i = 0; i < conv.rank && conv.sought == X; i++)
    terms /= (double)conv.stride[i];
  return (int64_t)ceil(terms);
}

/* Steps through those axes, the last fastest. */
static void next_term(const prepared_conv *conv, int64_t term[KILN_CONV_RANK]) {
  for (int i = conv->rank - 1; i >= 0 && ++term[i] == conv->tensor[summed_of(conv)]->shape[2 + i];
       i--)
    term[i] = 0;
}

/* Adds the spatial axes of a term to each tensor's offset. False if it is in the padding, or if the
 * tap does not reach this element of dx. */
static bool locate(const prepared_conv *conv, const int64_t *coord, const int64_t *term,
                   int64_t offsets[3]) {
  for (int i = 0; i < conv->rank; i++) {
    int64_t at[3] = {0};
    at[conv->sought] = coord[2 + i];
    at[summed_of(conv)] = term[i];
    const int64_t reach = at[W] * conv->dilation[i] - conv->pad[i];
    if (conv->sought == X)
      at[Y] = (at[X] - reach) / conv->stride[i];
    else
      at[X] = at[Y] * conv->stride[i] + reach;
    if (at[X] != at[Y] * conv->stride[i] + reach)
      return false;
    for (int t = X; t <= Y; t++) {
      if (at[t] < 0 || at[t] >= conv->tensor[t]->shape[2 + i])
        return false;
      offsets[t] += at[t] * conv->tensor[t]->strides[2 + i];
    }
  }
  return true;
}

/* Term i of those that share their spatial axes, in each tensor. */
static void offsets_of(const prepared_conv *conv, const int64_t *coord, int64_t i,
                       int64_t offsets[3]) {
  const int64_t channels = conv->tensor[W]->shape[1],
                filters = conv->tensor[W]->shape[0] / *conv->groups;
  const int64_t group =
      conv->sought == X ? coord[1] / channels : coord[conv->sought == Y] / filters;
  const int64_t image = conv->sought == W ? i : coord[0];
  const int64_t filter = conv->sought == X ? group * filters + i : coord[conv->sought == Y];
  const int64_t channel = conv->sought == Y   ? i
                          : conv->sought == X ? coord[1] % channels
                                              : coord[1];
  const int64_t at[3][2] = {
      {image, group * channels + channel}, {filter, channel}, {image, filter}};
  for (int t = X; t <= Y; t++)
    offsets[t] = at[t][0] * conv->tensor[t]->strides[0] + at[t][1] * conv->tensor[t]->strides[1];
}

/* `first` and `second` are the offsets of the first two terms that share their spatial axes. */
static void add_terms(const prepared_conv *conv, const int64_t first[3], const int64_t second[3],
                      const int64_t spatial[3], tally *sum) {
  const int one = conv->sought == X ? Y : X, other = conv->sought == W ? Y : W;
  const int64_t count = other_terms(conv);
  tally mine = *sum;
  for (int64_t i = 0; i < count; i++) {
    const double a = conv->values[one][spatial[one] + first[one] + i * (second[one] - first[one])];
    const double b =
        conv->values[other][spatial[other] + first[other] + i * (second[other] - first[other])];
    mine.fractions = mine.fractions || a != rint(a) || b != rint(b);
    add_product(&mine, a, b);
  }
  *sum = mine;
}

/* A kernel may skip a term in the padding, or multiply by a zero there, which makes NaN of these.
 */
static bool meets_infinity(const prepared_conv *conv, const int64_t *coord, const int64_t *term) {
  const int summed = summed_of(conv);
  int64_t spatial = 0, offsets[3];
  for (int i = 0; i < conv->rank; i++)
    spatial += term[i] * conv->tensor[summed]->strides[2 + i];
  for (int64_t i = 0; i < other_terms(conv); i++) {
    offsets_of(conv, coord, i, offsets);
    if (!isfinite(conv->values[summed][spatial + offsets[summed]]))
      return true;
  }
  return false;
}

static kiln_range expect(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord) {
  (void)output;
  const prepared_conv *conv = prepared;
  const kiln_problem_info *info = on->info;
  tally sum = tally_for(on);
  int64_t first[3], second[3], term[KILN_CONV_RANK] = {0};
  offsets_of(conv, coord, 0, first);
  offsets_of(conv, coord, 1, second);
  for (int64_t left = spatial_terms(conv); left > 0; left--, next_term(conv, term)) {
    int64_t offsets[3] = {0};
    if (locate(conv, coord, term, offsets))
      add_terms(conv, first, second, offsets, &sum);
    else if (conv->infinite && meets_infinity(conv, coord, term))
      return kiln_range_of((kiln_bounded){0, INFINITY});
  }
  kiln_bounded value = after_step(estimate_sum(&sum, info->compute), info->compute);
  const bool has_bias = info->input_count > 2 && strcmp(info->inputs[2]->name, "bias") == 0;
  if (has_bias)
    value = after_step(kiln_plus(value, kiln_known(kiln_broadcast_value(on, 2, 2, coord))),
                       info->compute);
  return after_epilogue(on, value, 2 + has_bias, info->input_count, info->outputs[0]->rank, coord);
}

static void complete(const kiln_case *on) {
  make_long_sums_exact(on, terms_of(on));
}

const kiln_reference conv_reference = {.prepare = prepare,
                                       .expect = expect,
                                       .complete = complete,
                                       .terms = terms_of,
                                       .reduces = true,
                                       .multiplies = true};
