/* This process's share of a sweep, from --shard or from the launcher that started it. */
#ifndef KILN_TOOLS_SHARD_H
#define KILN_TOOLS_SHARD_H

#include "status.h"

typedef struct shard {
  int index, count;
  bool launched;  /* as one of several processes */
  int local_rank; /* among those of its machine */
} shard;

/* `text` is "I/N", or NULL. */
outcome shard_find(const char *text, shard *found);
/* Like "auto", but a machine's processes take its GPUs in turn. */
outcome shard_open_device(const shard *of, kiln_device **device);

#endif
