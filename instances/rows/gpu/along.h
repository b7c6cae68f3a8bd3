/* The merge of a row whose vectors go along it: over lanes, waves and a cluster's blocks. */
#ifndef KILN_ROWS_GPU_ALONG_H
#define KILN_ROWS_GPU_ALONG_H

#include "kiln/kernel/cluster.h"
#include "rows/gpu/job.h"
#include "rows/gpu/lanes.h"

/* Each block writes its result to all the others. They have arrived at the cluster's barrier once
 * already, to show that they run. */
static inline partial merge_cluster(const rows_args *args, rows_reduction how, partial own) {
  KILN_SHARED(partial, by_block, CLUSTER);
  const int blocks = (int)args->grid.parts, block = kiln_lane() % CLUSTER;
  kiln_cluster_wait();
  if (kiln_thread() < blocks)
    *(partial *)kiln_cluster_map(by_block + kiln_cluster_rank(), kiln_thread()) = own;
  kiln_cluster_sync();
  return merge_lanes(how, block < blocks ? by_block[block] : empty_partial(how), CLUSTER);
}

/* Every thread along a row gets the result. */
static inline partial merge_along(const rows_args *args, rows_reduction how, partial own) {
  const int lanes = args->grid.lanes;
  own = merge_lanes(how, own, (int)kiln_min(lanes, KILN_WAVE));
  if (BLOCK <= KILN_WAVE || lanes <= KILN_WAVE)
    return own;
  KILN_SHARED(partial, by_wave, (BLOCK + KILN_WAVE - 1) / KILN_WAVE);
  const int waves = (int)kiln_min(lanes, BLOCK) / KILN_WAVE;
  sync_with_job_before();
  if (kiln_lane() == 0)
    by_wave[kiln_wave()] = own;
  kiln_sync();
  own = merge_lanes(how, by_wave[(kiln_wave() & -waves) + (kiln_lane() & (waves - 1))], waves);
  return is_clustered(args) ? merge_cluster(args, how, own) : own;
}

#endif
