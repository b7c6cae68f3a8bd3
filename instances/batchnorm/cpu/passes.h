/* The frame's three passes over one job: a tile of channels, and one group's run of pieces. */
#ifndef KILN_BATCHNORM_CPU_PASSES_H
#define KILN_BATCHNORM_CPU_PASSES_H

#include "batchnorm/cpu/frame.h"
#include "kiln/kernel/convert.h"
#include "kiln/kernel/cpu_convert.h"
#include "kiln/kernel/welford.h"
#include "kiln/layout.h"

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

/* One value for each channel of a tile. The inner loops read some in their own acc_t. */
typedef union by_channel {
  _Alignas(KILN_CACHE_LINE) float f32[MOST_CHANNELS];
  double f64[MOST_CHANNELS];
} by_channel;

/* Stores in the instance's acc_t, and returns the value as it was kept. */
static inline double put_acc(bool in_f32, by_channel *to, int64_t m, double value) {
  return in_f32 ? (double)(to->f32[m] = (float)value) : (to->f64[m] = value);
}

static inline double get_acc(bool in_f32, const by_channel *from, int64_t m) {
  return in_f32 ? from->f32[m] : from->f64[m];
}

/* What a thread knows of its tile. It is most of the stack, so later values replace earlier ones.
 */
typedef struct tile_memory {
  by_channel mean;
  union {
    by_channel m2, inv_std, gain;
  };
  by_channel centre; /* what the inner loops subtract from x */
  /* The two sums of a pass, and then what the last pass needs. */
  union {
    by_channel first, slope;
  };
  union {
    by_channel second, bias;
  };
} tile_memory;

typedef enum pass { MEASURE, SUM, WRITE, PASSES } pass;

/* For the channels from `m` on. Only a staged instance, which is in f64, starts past the first. */
static inline void call_loop(const job *on, pass which, const piece *of, tile_memory *tile,
                             int64_t m) {
  if (which == WRITE)
    on->loops->write(on->args, of,
                     (coefficients){tile->centre.f64 + m, tile->slope.f64 + m, tile->gain.f64 + m,
                                    tile->bias.f64 + m});
  else
    (which == MEASURE ? on->loops->sum_squares : on->loops->sum_gradients)(
        on->args, of, (totals){tile->centre.f64 + m, tile->first.f64 + m, tile->second.f64 + m});
}

static inline char *element_of(const batchnorm_args *args, const piece *of, int role, int64_t m,
                               int64_t k) {
  return of->first[role] +
         (m * of->pitch[role] + k * args->k_strides[role][0]) * kiln_type_size(args->type[role]);
}

/* Converts each channel's values to f64 and back, a few at a time. */
__attribute__((noinline)) static void call_staged(const job *on, pass which, const piece *of,
                                                  tile_memory *tile) {
  enum { STAGED = 64, RESULT = KILN_BN_RESULT };
  const batchnorm_args *args = on->args;
  _Alignas(KILN_CACHE_LINE) double wide[KILN_BN_SCALE][STAGED];
  piece run = {.channels = 1};
  EACH_PRESENT (t, args)
    run.first[t] = (char *)wide[t];
  EACH_CHANNEL (m, of) {
    for (int64_t k = 0; k < of->length; k += STAGED) {
      run.length = kiln_min(STAGED, of->length - k);
      EACH_PRESENT (t, args)
        if (t != RESULT && (which != MEASURE || t == KILN_BN_X))
          kiln_read_run(wide[t], KILN_F64, element_of(args, of, t, m, k), args->type[t],
                        args->k_strides[t][0], run.length);
      call_loop(on, which, &run, tile, m);
      if (which == WRITE)
        kiln_write_run(element_of(args, of, RESULT, m, k), args->type[RESULT],
                       args->k_strides[RESULT][0], wide[RESULT], KILN_F64, run.length);
    }
  }
}

__attribute__((noinline)) static piece piece_of(const job *on, int64_t step) {
  const batchnorm_args *args = on->args;
  const int64_t k = step * on->loops->piece,
                in_plane = k - kiln_divide(k, args->k_extents[0]) * args->k_extents[0].size;
  piece made = {.channels = on->channels,
                .length = kiln_min(args->plane.size - in_plane, on->loops->piece)};
  EACH_PRESENT (t, args) {
    const int64_t offset =
        on->base[t] + kiln_offset_from(args->k_rank, args->k_extents, args->k_strides[t], k);
    made.first[t] = (char *)args->data[t] + offset * kiln_type_size(args->type[t]);
    made.pitch[t] = on->loops->along_m ? args->k_strides[t][0] : args->m_strides[t][0];
  }
  return made;
}

/* Returns how many values of each channel the piece had. */
static inline int64_t run_piece(const job *on, pass which, piece next, tile_memory *tile) {
  if (on->loops->staged)
    call_staged(on, which, &next, tile);
  else
    call_loop(on, which, &next, tile, 0);
  return next.length;
}

static inline void clear_sums(const job *on, tile_memory *tile) {
  EACH_CHANNEL (m, on)
    tile->first.f64[m] = tile->second.f64[m] = 0;
}

/* As kiln_moments_centre does, but to a pivot that the instance's acc_t can hold. */
static inline void recentre(const job *on, tile_memory *restrict tile, double count) {
  const bool in_f32 = on->loops->in_f32;
  const double per_count = 1 / count;
  double *first = tile->first.f64, *second = tile->second.f64;
  EACH_CHANNEL (m, on) {
    const double old = get_acc(in_f32, &tile->centre, m);
    const double moved = put_acc(in_f32, &tile->centre, m, old + first[m] * per_count) - old;
    const double sum = first[m] - count * moved;
    second[m] -= moved * (first[m] + sum);
    first[m] = sum;
  }
}

/* A few values go twice: once to find a pivot, since the first may be an outlier. */
static inline double find_pivots(const job *on, tile_memory *tile) {
  const batchnorm_args *args = on->args;
  piece sample = piece_of(on, on->steps.begin);
  sample.length = kiln_min(sample.length, on->loops->along_m ? 16 : 32);
  kiln_read_run(&tile->centre, on->loops->in_f32 ? KILN_F32 : KILN_F64, sample.first[KILN_BN_X],
                args->type[KILN_BN_X], args->m_strides[KILN_BN_X][0], on->channels);
  clear_sums(on, tile);
  const double count = (double)run_piece(on, MEASURE, sample, tile);
  recentre(on, tile, count);
  return count;
}

/* Sets the tile's mean and M2, and returns their count. The pivot moves to the mean whenever the
 * count has doubled. */
__attribute__((noinline)) static double measure(const job *on, tile_memory *tile) {
  if (on->steps.begin == on->steps.end) {
    EACH_CHANNEL (m, on)
      tile->mean.f64[m] = tile->m2.f64[m] = 0;
    return 0;
  }
  double count = 0, centred_at = find_pivots(on, tile);
  clear_sums(on, tile);
  for (int64_t step = on->steps.begin; step < on->steps.end; step++) {
    count += (double)run_piece(on, MEASURE, piece_of(on, step), tile);
    if (count >= 2 * centred_at)
      recentre(on, tile, centred_at = count);
  }
  const bool in_f32 = on->loops->in_f32;
  EACH_CHANNEL (m, on) {
    const kiln_moments_f64 sums = {get_acc(in_f32, &tile->centre, m), tile->first.f64[m],
                                   tile->second.f64[m]};
    const kiln_welford_f64 state = kiln_moments_state(sums, count);
    tile->mean.f64[m] = state.mean, tile->m2.f64[m] = state.m2;
  }
  return count;
}

/* Sets `first` to the sum of dy, and `second` to that of dy * (x - mean). */
__attribute__((noinline)) static void sum_gradients(const job *on, tile_memory *tile) {
  const bool in_f32 = on->loops->in_f32;
  clear_sums(on, tile);
  EACH_CHANNEL (m, on)
    put_acc(in_f32, &tile->centre, m, tile->mean.f64[m]);
  for (int64_t step = on->steps.begin; step < on->steps.end; step++)
    run_piece(on, SUM, piece_of(on, step), tile);
  /* What the mean lost on its way to f32 is in every term. */
  EACH_CHANNEL (m, on) {
    const double mean = tile->mean.f64[m], centre = get_acc(in_f32, &tile->centre, m);
    tile->second.f64[m] -= mean == centre ? 0 : (mean - centre) * tile->first.f64[m];
  }
}

/* Rows go backwards, a piece at a time, since the cache still has the last ones. */
__attribute__((noinline)) static void write_results(const job *on, tile_memory *tile) {
  const kiln_span steps = on->steps;
  for (int64_t i = 0; i < steps.end - steps.begin; i++)
    run_piece(on, WRITE, piece_of(on, on->loops->along_m ? steps.end - 1 - i : steps.begin + i),
              tile);
}

#endif
