/* This process's share of a sweep, from --shard or from the launcher that started it. */
#ifndef KILN_TOOLS_SHARD_H
#define KILN_TOOLS_SHARD_H

#include "status.h"

typedef struct shard {
  int index, count;
  bool launched;  /* as one of several processes */
  int local_rank; /* among those of its machine */
  int busy_file;  /* between shard_begin and shard_end */
} shard;

/* `text` is "I/N", or NULL, which changes nothing. */
outcome shard_read(const char *text, shard *found);
/* Starts from what a launcher says. */
outcome shard_find(const char *text, shard *found);
/* Like "auto", but a machine's processes take its GPUs in turn. */
outcome shard_open_device(const shard *of, kiln_device **device);

/* mpirun kills every rank once one exits with a failure. So ranks hold a shared lock on their
 * workload, which may be NULL, and one that has failed waits until the others let go. */
void shard_begin(shard *mine, const char *workload);
void shard_end(shard *mine, bool failed);

#endif
