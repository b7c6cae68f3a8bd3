/* The order in which blocks take the tiles of d, and the parts into which they split K.
 *
 * Tiles go in bands of a few rows, down each column of a band before the next, so that those that
 * run together share most of a and b in the cache. Every other band goes backwards. */
#ifndef KILN_GEMM_GPU_WALK_H
#define KILN_GEMM_GPU_WALK_H

#include "gemm/args.h"

typedef struct gemm_walk {
  int64_t jobs, tiles_n, last_band;
  kiln_extent tiles_in_all, tiles, band_tiles, band_height, last_band_height;
  /* Each part of K has `steps` steps, and the first `longer_parts` have one more. */
  int64_t steps, longer_parts;
  int splits;
  char *partials; /* split x batch x lines x pitch sums, where lines run as d's vectors do */
  int64_t split_sums;
  kiln_extent line_runs, lines;
} gemm_walk;

typedef struct gemm_args {
  gemm_data data;
  gemm_walk walk;
} gemm_args;

typedef struct gemm_job {
  gemm_batch batch;
  kiln_index tile[2]; /* along M and N */
  kiln_index split;
} gemm_job;

/* A range of steps along K. */
typedef struct gemm_steps {
  kiln_index first, count;
} gemm_steps;

static inline gemm_job job_at(const gemm_args *args, kiln_index index) {
  const gemm_walk *walk = &args->walk;
  gemm_job job = {.split = take(&index, walk->tiles_in_all)};
  job.batch = batch_at(&args->data, take(&index, walk->tiles));
  const kiln_index band = take(&index, walk->band_tiles);
  kiln_index row = index, last_row = index;
  const kiln_index column = take(&row, walk->band_height);
  const kiln_index last_column = take(&last_row, walk->last_band_height);
  const bool last = band == (kiln_index)walk->last_band;
  const kiln_index along = last ? last_column : column;
  job.tile[AXIS_M] = band * (kiln_index)walk->band_height.size + (last ? last_row : row);
  job.tile[AXIS_N] = band & 1 ? (kiln_index)walk->tiles_n - 1 - along : along;
  return job;
}

static inline gemm_steps steps_of(const gemm_walk *walk, kiln_index part) {
  const kiln_index each = (kiln_index)walk->steps, longer = (kiln_index)walk->longer_parts;
  return (gemm_steps){part * each + kiln_min(part, longer), each + (part < longer)};
}

#define EACH_JOB(index, args)                                                                      \
  KILN_NO_UNROLL                                                                                   \
  for (kiln_index index = kiln_block(); (index) < (kiln_index)(args).walk.jobs;                    \
       (index) += kiln_blocks())

#endif
