/* A cache of choices, of a fixed size. Its owner does the locking. */
#ifndef KILN_RUNTIME_ANSWERS_H
#define KILN_RUNTIME_ANSWERS_H

#include "kiln/kiln.h"

enum { KILN_ANSWER_SETS = 512, KILN_ANSWER_WAYS = 8 };

/* Zeros are an empty cache. In a set, the latest used comes first. */
typedef struct kiln_answers {
  struct kiln_answer *sets[KILN_ANSWER_SETS][KILN_ANSWER_WAYS];
} kiln_answers;

bool kiln_answers_find(kiln_answers *answers, const kiln_problem *problem,
                       const kiln_options *options, kiln_choice *choice);
/* With no memory for it, the answer is not kept. */
void kiln_answers_keep(kiln_answers *answers, const kiln_problem *problem,
                       const kiln_options *options, const kiln_choice *choice);
void kiln_answers_clear(kiln_answers *answers);

#endif
