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
  int64_t settings[SETTINGS][KILN_MAX_RANK], taps;
} pool;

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
             .taps = 1};
  for (int s = 0; s < SETTINGS; s++)
    kiln_option_integers(on, names[s], of.settings[s]);
  for (int i = 0; i < of.spatial; i++)
    of.taps = (int64_t)fmin((double)of.taps * (double)of.settings[WINDOW][i], 0x1p60);
  return of;
}

static void *prepare(const kiln_case *on) {
  pool *of = kiln_allocate(1, sizeof *of);
  *of = pool_of(on);
  return of;
}

/* One tap's distance from its window's start along each axis. Taps count row-major. */
static void reach_of(const pool *of, int64_t tap, int64_t *reach) {
  for (int i = of->spatial - 1; i >= 0; tap /= of->settings[WINDOW][i--])
    reach[i] = tap % of->settings[WINDOW][i] * of->settings[DILATION][i];
}

/* Gives a tap's coordinate in the image, and returns whether it is inside. */
static bool tap_at(const pool *of, const int64_t *window, int64_t tap, int64_t *coord) {
  int64_t reach[KILN_MAX_RANK];
  reach_of(of, tap, reach);
  bool inside = true;
  coord[0] = window[0], coord[1] = window[1];
  for (int i = 0; i < of->spatial; i++) {
    coord[2 + i] = window[2 + i] * of->settings[STRIDE][i] - of->settings[PAD_LO][i] + reach[i];
    inside &= coord[2 + i] >= 0 && coord[2 + i] < of->image->shape[2 + i];
  }
  return inside;
}

static double divisor_of(const pool *of, const int64_t *window) {
  double divisor = 1;
  for (int i = 0; i < of->spatial; i++) {
    int64_t count = 0, at = window[2 + i] * of->settings[STRIDE][i] - of->settings[PAD_LO][i];
    for (int64_t tap = 0; tap < of->settings[WINDOW][i]; tap++, at += of->settings[DILATION][i])
      count += of->count_pad ? at < of->image->shape[2 + i] + of->settings[PAD_HI][i]
                             : at >= 0 && at < of->image->shape[2 + i];
    divisor *= (double)count;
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
  for (int64_t tap = 0, coord[KILN_MAX_RANK]; tap < of->taps; tap++) {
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
  for (int64_t tap = 0, coord[KILN_MAX_RANK]; tap < of->taps; tap++)
    if (tap_at(of, window, tap, coord))
      add(&all, kiln_input_value(of->on, 0, kiln_offset_at(of->image, coord)));
  return range_of(of, all, divisor_of(of, window));
}

/* Each tap is that of at most one window. */
static kiln_range dx_at(const pool *of, const int64_t *coord) {
  sum all = {0};
  for (int64_t tap = 0; tap < of->taps; tap++) {
    int64_t reach[KILN_MAX_RANK], window[KILN_MAX_RANK] = {coord[0], coord[1]};
    reach_of(of, tap, reach);
    bool exists = true;
    for (int i = 0; i < of->spatial; i++) {
      const int64_t start = coord[2 + i] + of->settings[PAD_LO][i] - reach[i];
      window[2 + i] = start / of->settings[STRIDE][i];
      exists &= start >= 0 && start % of->settings[STRIDE][i] == 0 &&
                window[2 + i] < of->pooled->shape[2 + i];
    }
    if (exists && (of->average || kiln_broadcast_value(of->on, 1, of->image->rank, window) ==
                                      (double)place_of(of, coord)))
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
  return pool_of(on).taps;
}

const kiln_reference pool_reference = {.prepare = prepare,
                                       .expect = expect,
                                       .expect_integer = expect_integer,
                                       .terms = terms,
                                       .reduces = true};
