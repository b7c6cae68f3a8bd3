/* The frame's three passes over one job: a tile of channels, and one group's run of pieces. */
#ifndef KILN_BATCHNORM_CPU_PASSES_H
#define KILN_BATCHNORM_CPU_PASSES_H

#include "batchnorm/cpu/frame.h"

/* The frame is as a general instance would be. */
typedef double acc_t;
enum { GENERAL = true, READS_TYPES = true };
static const kiln_type X_TYPE, DY_TYPE, RESULT_TYPE, SCALE_TYPE, GRAD_TYPE, STAT_TYPE;

#include "batchnorm/channel.h"

#define EACH_CHANNEL(m, on) for (int64_t m = 0; (m) < (on)->channels; (m)++)
#define EACH_PRESENT(t, args)                                                                      \
  for (int t = 0; (t) < KILN_BN_SCALE; (t)++)                                                      \
    if ((args)->data[t])

typedef struct job {
  const batchnorm_args *args;
  const inner_loops *loops;
  int64_t group, first_channel, channels;
  kiln_span steps;
  int64_t base[KILN_BN_SCALE];
} job;

/* By channel, in the instance's acc_t. */
typedef union narrowed {
  _Alignas(KILN_CACHE_LINE) float f32[MOST_CHANNELS];
  double f64[MOST_CHANNELS];
} narrowed;

/* Returns the value as it was kept. */
static inline double narrow(bool in_f32, narrowed *to, int64_t m, double value) {
  return in_f32 ? (double)(to->f32[m] = (float)value) : (to->f64[m] = value);
}

typedef enum pass { MEASURE, SUM, FINISH, PASSES } pass;

static inline void call_loop(const job *on, pass which, const piece *of, totals into,
                             coefficients by) {
  if (which == FINISH)
    on->loops->write(on->args, of, by);
  else
    (which == MEASURE ? on->loops->sum_squares : on->loops->sum_gradients)(on->args, of, into);
}

/* Converts each channel's run to f64 and back. */
__attribute__((noinline)) static void call_staged(const job *on, pass which, const piece *of,
                                                  totals into, coefficients by) {
  const batchnorm_args *args = on->args;
  _Alignas(KILN_CACHE_LINE) double wide[KILN_BN_SCALE][MOST_PIECE];
  piece run = {.channels = 1, .length = of->length};
  EACH_CHANNEL (m, of) {
    EACH_PRESENT (t, args) {
      run.first[t] = (char *)wide[t];
      if (t != KILN_BN_RESULT && (which != MEASURE || t == KILN_BN_X))
        for (int64_t k = 0; k < of->length; k++)
          wide[t][k] = decode(args, t,
                              kiln_load_bits(of->first[t], size_of(args, t),
                                             m * of->pitch[t] + k * args->k_strides[t][0]));
    }
    if (which != FINISH) {
      call_loop(on, which, &run,
                (totals){(const double *)into.centre + m, into.first + m, into.second + m}, by);
      continue;
    }
    call_loop(on, which, &run, into,
              (coefficients){(const double *)by.mean + m, (const double *)by.slope + m,
                             (const double *)by.gain + m, (const double *)by.bias + m});
    const int t = KILN_BN_RESULT;
    for (int64_t k = 0; k < of->length; k++)
      kiln_store_bits(of->first[t], size_of(args, t), m * of->pitch[t] + k * args->k_strides[t][0],
                      kiln_encode_f64(type_of(args, t), wide[t][k]));
  }
}

__attribute__((noinline)) static piece piece_of(const job *on, int64_t step) {
  const batchnorm_args *args = on->args;
  const int64_t k = step * on->loops->piece,
                in_plane = k - kiln_divide(k, args->k_extents[0]) * args->k_extents[0].size;
  piece made = {.channels = on->channels,
                .length = kiln_min(args->plane.size - in_plane, on->loops->piece)};
  EACH_PRESENT (t, args) {
    made.first[t] = address_of(
        args, t,
        on->base[t] + kiln_offset_from(args->k_rank, args->k_extents, args->k_strides[t], k));
    made.pitch[t] = on->loops->along_m ? args->k_strides[t][0] : args->m_strides[t][0];
  }
  return made;
}

/* Returns how many values of each channel the piece had. */
static inline int64_t take_piece(const job *on, pass which, piece next, totals into,
                                 coefficients by) {
  (on->loops->staged ? call_staged : call_loop)(on, which, &next, into, by);
  return next.length;
}

/* A tally for each channel, as arrays. */
typedef struct tallies {
  narrowed centre;
  double pivot[MOST_CHANNELS], first[MOST_CHANNELS], second[MOST_CHANNELS];
} tallies;

static inline void clear_sums(const job *on, tallies *of) {
  EACH_CHANNEL (m, on)
    of->first[m] = of->second[m] = 0;
}

/* As tally_centre does, but to a pivot that the instance's acc_t can hold. */
static inline void centre_tallies(const job *on, tallies *restrict of, double count) {
  const double per_count = 1 / count;
  EACH_CHANNEL (m, on) {
    const double pivot =
        narrow(on->loops->in_f32, &of->centre, m, of->pivot[m] + of->first[m] * per_count);
    const double moved = pivot - of->pivot[m], sum = of->first[m] - count * moved;
    of->second[m] -= moved * (of->first[m] + sum);
    of->first[m] = sum, of->pivot[m] = pivot;
  }
}

/* A few values go twice: once to find a pivot, since the first may be an outlier. After
 * that the pivot moves to the mean whenever the count has doubled. */
__attribute__((noinline)) static void measure(const job *on, welford *states) {
  const batchnorm_args *args = on->args;
  if (on->steps.begin == on->steps.end) {
    __builtin_memset(states, 0, (size_t)on->channels * sizeof *states);
    return;
  }
  tallies all;
  const totals into = {&all.centre, all.first, all.second};
  piece sample = piece_of(on, on->steps.begin);
  sample.length = kiln_min(sample.length, on->loops->along_m ? 16 : 32);
  EACH_CHANNEL (m, on)
    all.pivot[m] = narrow(on->loops->in_f32, &all.centre, m,
                          decode(args, KILN_BN_X,
                                 kiln_load_bits(sample.first[KILN_BN_X], size_of(args, KILN_BN_X),
                                                m * args->m_strides[KILN_BN_X][0])));
  clear_sums(on, &all);
  double count = 0, centred_at = (double)take_piece(on, MEASURE, sample, into, (coefficients){0});
  centre_tallies(on, &all, centred_at);
  clear_sums(on, &all);
  for (int64_t step = on->steps.begin; step < on->steps.end; step++) {
    count += (double)take_piece(on, MEASURE, piece_of(on, step), into, (coefficients){0});
    if (count >= 2 * centred_at)
      centre_tallies(on, &all, centred_at = count);
  }
  EACH_CHANNEL (m, on)
    states[m] = tally_state((tally){all.pivot[m], all.first[m], all.second[m]}, count);
}

__attribute__((noinline)) static void sum_gradients(const job *on, const double *mean,
                                                    gradient_sums *sums) {
  tallies all;
  clear_sums(on, &all);
  EACH_CHANNEL (m, on)
    all.pivot[m] = narrow(on->loops->in_f32, &all.centre, m, mean[m]);
  for (int64_t step = on->steps.begin; step < on->steps.end; step++)
    take_piece(on, SUM, piece_of(on, step), (totals){&all.centre, all.first, all.second},
               (coefficients){0});
  /* What the mean lost on its way to f32 is in every term. */
  EACH_CHANNEL (m, on)
    sums[m] = (gradient_sums){
        all.first[m],
        all.second[m] - (mean[m] == all.pivot[m] ? 0 : (mean[m] - all.pivot[m]) * all.first[m])};
}

__attribute__((noinline)) static void write_results(const job *on, const formula *formulas) {
  narrowed mean, slope, gain, bias;
  const bool in_f32 = on->loops->in_f32;
  EACH_CHANNEL (m, on) {
    narrow(in_f32, &mean, m, formulas[m].mean), narrow(in_f32, &slope, m, formulas[m].slope);
    narrow(in_f32, &gain, m, formulas[m].gain), narrow(in_f32, &bias, m, formulas[m].bias);
  }
  /* Rows go backwards, a piece at a time, since the cache still has the last ones. */
  for (int64_t step = on->steps.begin; step < on->steps.end; step++)
    take_piece(
        on, FINISH,
        piece_of(on, on->loops->along_m ? on->steps.end - 1 - (step - on->steps.begin) : step),
        (totals){0}, (coefficients){&mean, &slope, &gain, &bias});
}

#endif
