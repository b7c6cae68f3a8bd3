/* Running a CPU kernel on a team of threads. */
#ifndef KILN_RUNTIME_CPU_TEAM_H
#define KILN_RUNTIME_CPU_TEAM_H

#include "kiln/cpu.h"

/* The most threads of a team. */
int kiln_team_limit(void);
/* Returns when the kernel is done. The team may be smaller than `threads`. */
void kiln_team_run(kiln_cpu_entry *kernel, const void *args, int threads);

#endif
