/* What makes the problems of one family of ops. */
#ifndef KILN_TOOLS_MAKER_H
#define KILN_TOOLS_MAKER_H

#include "selftest/suite.h"
#include "selftest/word.h"

typedef struct maker {
  const char *algorithm;
  void (*make)(suite *to);
  int least; /* that an instance must accept, with any seed. A general one must accept all */
} maker;

/* Each list ends in the maker for every other algorithm, whose name is NULL. That one sees no
 * parameters but the types. */
extern const maker batchnorm_makers[], conv_makers[], elementwise_makers[], gemm_makers[];

/* Adds a problem, with a kind of data at random. */
__attribute__((format(printf, 2, 3))) void offer(suite *to, const char *format, ...);
/* Marks the latest problem as a large one that many instances get. */
void make_common(suite *of);

static inline int64_t draw_for(suite *of, int64_t least, int64_t most) {
  return roll(&of->dice, least, most);
}

#define COUNT(array) ((int)(sizeof(array) / sizeof(array)[0]))

#endif
