/* Pools in float64, straight from their definitions. */
#include "kiln/check/elements.h"
#include "kiln/check/estimate.h"
#include "kiln/check/values.h"

enum { WINDOW, STRIDE, DILATION, PAD_LO, PAD_HI, SETTINGS };

typedef struct pool {
  const kiln_case *on;
  const kiln_operand *image, *pooled;
  int spatial;
  bool backward, average, count_pad;
  int64_t settings[SETTINGS][KILN_MAX_RANK];
  /* The most taps of a window that are in the image; or backward, the most windows over a place. */
  int64_t along[KILN_MAX_RANK], terms;
} pool;

static int64_t least(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static pool pool_of(const kiln_case *on) {
  static const char *const names[] = {"window", "stride", "dilation", "pad_lo", "pad_hi"};
  const bool backward = kiln_input_named(on, "dy") == 0;
  const kiln_operand *input = on->info->inputs[0], *output = on->info->outputs[0];
  pool of = {on,
             backward ? output : input,
             backward ? input : output,
             input->rank - 2,
             backward,
             kiln_option_is(on, "kind", "avg"),
             kiln_option_is(on, "count_pad", "yes"),
             .terms = 1};
  for (int s = 0; s < SETTINGS; s++)
    kiln_option_integers(on, names[s], of.settings[s]);
  for (int i = 0; i < of.spatial; i++) {
    const int64_t window = of.settings[WINDOW][i], dilation = of.settings[DILATION][i];
    of.along[i] = backward ? least(of.pooled->shape[2 + i],
                                   (window - 1) * dilation / of.settings[STRIDE][i] + 1)
                           : least(window, (of.image->shape[2 + i] + dilation - 1) / dilation);
    of.terms = (int64_t)fmin((double)of.terms * (double)of.along[i], 0x1p60);
  }
  return of;
}

static void *prepare(const kiln_case *on) {
  pool *of = kiln_allocate(1, sizeof *of);
  *of = pool_of(on);
  return of;
}

static int64_t start_of(const pool *of, int i, const int64_t *window) {
  return window[2 + i] * of->settings[STRIDE][i] - of->settings[PAD_LO][i];
}

/* A window's taps that come before `limit`, along one axis. */
static int64_t taps_before(const pool *of, int i, const int64_t *window, int64_t limit) {
  const int64_t room = limit - start_of(of, i, window);
  return room <= 0 ? 0 : least((room - 1) / of->settings[DILATION][i] + 1, of->settings[WINDOW][i]);
}

/* Gives the coordinate of one of a window's taps in the image, which count row-major, and returns
 * whether there is such a tap. */
static bool tap_at(const pool *of, const int64_t *window, int64_t term, int64_t *coord) {
  bool inside = true;
  coord[0] = window[0], coord[1] = window[1];
  for (int i = of->spatial - 1; i >= 0; term /= of->along[i--]) {
    const int64_t tap = taps_before(of, i, window, 0) + term % of->along[i];
    coord[2 + i] = start_of(of, i, window) + tap * of->settings[DILATION][i];
    inside &= tap < of->settings[WINDOW][i] && coord[2 + i] < of->image->shape[2 + i];
  }
  return inside;
}

/* Likewise for the windows that have a tap at `coord`, counting back from the last. */
static bool window_at(const pool *of, const int64_t *coord, int64_t term, int64_t *window) {
  bool covers = true;
  window[0] = coord[0], window[1] = coord[1];
  for (int i = of->spatial - 1; i >= 0; term /= of->along[i--]) {
    const int64_t last = least((coord[2 + i] + of->settings[PAD_LO][i]) / of->settings[STRIDE][i],
                               of->pooled->shape[2 + i] - 1);
    window[2 + i] = last - term % of->along[i];
    covers &= window[2 + i] >= 0 && taps_before(of, i, window, coord[2 + i] + 1) >
                                        taps_before(of, i, window, coord[2 + i]);
  }
  return covers;
}

static double divisor_of(const pool *of, const int64_t *window) {
  double divisor = 1;
  for (int i = 0; i < of->spatial; i++) {
    const int64_t size = of->image->shape[2 + i];
    divisor *=
        (double)(of->count_pad ? taps_before(of, i, window, size + of->settings[PAD_HI][i])
                               : taps_before(of, i, window, size) - taps_before(of, i, window, 0));
  }
  return fmax(divisor, 1);
}

static int64_t place_of(const pool *of, const int64_t *coord) {
  int64_t place = 0;
  for (int i = 2; i < of->image->rank; i++)
    place = place * of->image->shape[i] + coord[i];
  return place;
}

typedef struct maximum {
  long double value; /* it holds every i64 */
  int64_t place;
} maximum;

static maximum maximum_of(const pool *of, const int64_t *window) {
  const kiln_type type = of->image->type;
  maximum best = {0, -1};
  for (int64_t tap = 0, coord[KILN_MAX_RANK] = {0}; tap < of->terms; tap++) {
    if (!tap_at(of, window, tap, coord))
      continue;
    const int64_t offset = kiln_offset_at(of->image, coord);
    const long double value = kiln_type_is_integer(type)
                                  ? (long double)kiln_read_integer(type, of->on->inputs[0], offset)
                                  : kiln_input_value(of->on, 0, offset);
    if (best.place < 0 || value > best.value || isnan(value))
      best = (maximum){value, place_of(of, coord)};
  }
  return best;
}

typedef struct sum {
  double value, size, count;
} sum;

static void add(sum *to, double term) {
  *to = (sum){to->value + term, to->size + fabs(term), to->count + 1};
}

/* An average may overflow before it is divided. */
static kiln_range range_of(const pool *of, sum all, double divisor) {
  const kiln_type compute = of->on->info->compute;
  if (!isfinite(all.value) && isnan(all.size))
    return kiln_exactly(NAN);
  const bool exact = !of->average && all.count <= 1;
  const double error =
      exact ? 0
            : kiln_rounded(kiln_known(all.size), fmin(all.count, 32 + sqrt(all.count)) + 3, compute)
                  .error;
  const kiln_bounded mean = {all.value / divisor, error / divisor};
  return kiln_range_of(exact ? mean : kiln_rounded(mean, 1, compute));
}

static kiln_range average_at(const pool *of, const int64_t *window) {
  sum all = {0};
  for (int64_t tap = 0, coord[KILN_MAX_RANK] = {0}; tap < of->terms; tap++)
    if (tap_at(of, window, tap, coord))
      add(&all, kiln_input_value(of->on, 0, kiln_offset_at(of->image, coord)));
  return range_of(of, all, divisor_of(of, window));
}

static kiln_range dx_at(const pool *of, const int64_t *coord) {
  sum all = {0};
  for (int64_t term = 0, window[KILN_MAX_RANK]; term < of->terms; term++) {
    if (window_at(of, coord, term, window) &&
        (of->average ||
         kiln_broadcast_value(of->on, 1, of->image->rank, window) == (double)place_of(of, coord)))
      add(&all, kiln_input_value(of->on, 0, kiln_offset_at(of->pooled, window)) /
                    (of->average ? divisor_of(of, window) : 1));
  }
  return range_of(of, all, 1);
}

static kiln_range expect(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord) {
  (void)on, (void)output;
  const pool *of = prepared;
  return of->backward  ? dx_at(of, coord)
         : of->average ? average_at(of, coord)
                       : kiln_exactly((double)maximum_of(of, coord).value);
}

static bool expect_integer(const kiln_case *on, const void *prepared, int output,
                           const int64_t *coord, int64_t *result) {
  const pool *of = prepared;
  if (output == 0 && on->info->compute != KILN_I64)
    return false;
  const maximum best = maximum_of(of, coord);
  *result = output == 0 ? (int64_t)best.value : best.place;
  return true;
}

static int64_t terms(const kiln_case *on) {
  return pool_of(on).terms;
}

const kiln_reference pool_reference = {.prepare = prepare,
                                       .expect = expect,
                                       .expect_integer = expect_integer,
                                       .terms = terms,
                                       .reduces = true};
