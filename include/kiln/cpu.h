/* What a CPU kernel needs from the runtime.
 *
 * The build compiles an instance once for each instruction set, and defines KILN_LEVEL and
 * KILN_VECTOR_BYTES. Every thread of a team calls the entry point, and takes its own part.
 */
#ifndef KILN_CPU_H
#define KILN_CPU_H

#include <stdint.h>

#define KILN_CACHE_LINE 64

typedef struct kiln_team {
  int thread, threads;
  void (*barrier)(void);
} kiln_team;

typedef void kiln_cpu_entry(const void *args, const kiln_team *team);

/* A half-open range of work. */
typedef struct kiln_span {
  int64_t begin, end;
} kiln_span;

/* This thread's part of `count` items. Parts are in order and differ by at most one item. */
static inline kiln_span kiln_team_part(const kiln_team *team, int64_t count) {
  const int64_t each = count / team->threads, extra = count % team->threads;
  const int64_t begin = team->thread * each + (team->thread < extra ? team->thread : extra);
  return (kiln_span){begin, begin + each + (team->thread < extra)};
}

#define KILN_CPU_SYMBOL_(instance, name, level) instance##_##name##_##level
#define KILN_CPU_SYMBOL(instance, name, level) KILN_CPU_SYMBOL_(instance, name, level)

/* A function of a frame, which is compiled once for each instruction set and shared by instances.
 */
#define KILN_FRAME(name) KILN_CPU_SYMBOL(kiln, name, KILN_LEVEL)

/* An entry point. Its body has `args` and `team`, both pointers. */
#define KILN_CPU_KERNEL(name, args_type)                                                           \
  static void name##_body(const args_type *args, const kiln_team *team);                           \
  void KILN_CPU_SYMBOL(KILN_INSTANCE, name, KILN_LEVEL)(const void *args, const kiln_team *team) { \
    name##_body(args, team);                                                                       \
  }                                                                                                \
  static void name##_body(const args_type *args, const kiln_team *team)

#endif
