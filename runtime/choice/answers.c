#include "choice/answers.h"

#include <stdlib.h>
#include <string.h>

#include "problem/problem.h"

/* All that an answer depends on, but for the text of the problem's key. */
typedef struct question {
  uint64_t hash, max_workspace, time_top, allow_nondeterministic;
} question;

typedef struct kiln_answer {
  question asked;
  const kiln_instance *instance;
  kiln_layer layer;
  int32_t skipped;
  double time_us;
  const char *note; /* it follows the key */
  char key[];
} kiln_answer;

static question question_of(const kiln_problem *problem, const kiln_options *options) {
  return (question){problem->hash, options->limit_workspace ? options->max_workspace : SIZE_MAX,
                    options->time_top, options->allow_nondeterministic};
}

static kiln_answer **set_of(kiln_answers *answers, const question *asked) {
  const uint64_t mixed = (asked->hash + asked->max_workspace) * 0x9e3779b97f4a7c15;
  return answers->sets[(mixed >> 40) % KILN_ANSWER_SETS];
}

/* KILN_ANSWER_WAYS if it is not there. */
static int way_of(kiln_answer *const *set, const question *asked, const char *key) {
  for (int way = 0; way < KILN_ANSWER_WAYS && set[way]; way++)
    if (memcmp(&set[way]->asked, asked, sizeof *asked) == 0 && strcmp(set[way]->key, key) == 0)
      return way;
  return KILN_ANSWER_WAYS;
}

/* Overwrites what is at `way`. */
static void put_first(kiln_answer **set, int way, kiln_answer *answer) {
  for (; way > 0; way--)
    set[way] = set[way - 1];
  set[0] = answer;
}

bool kiln_answers_find(kiln_answers *answers, const kiln_problem *problem,
                       const kiln_options *options, kiln_choice *choice) {
  const question asked = question_of(problem, options);
  kiln_answer **set = set_of(answers, &asked);
  const int way = way_of(set, &asked, problem->key);
  if (way == KILN_ANSWER_WAYS)
    return false;
  kiln_answer *answer = set[way];
  put_first(set, way, answer);
  *choice = (kiln_choice){.instance = answer->instance,
                          .layer = answer->layer,
                          .skipped = answer->skipped,
                          .time_us = answer->time_us};
  memcpy(choice->note, answer->note, strlen(answer->note));
  return true;
}

void kiln_answers_keep(kiln_answers *answers, const kiln_problem *problem,
                       const kiln_options *options, const kiln_choice *choice) {
  const question asked = question_of(problem, options);
  kiln_answer **set = set_of(answers, &asked);
  if (way_of(set, &asked, problem->key) < KILN_ANSWER_WAYS)
    return;
  const size_t key_bytes = strlen(problem->key) + 1, note_bytes = strlen(choice->note) + 1;
  kiln_answer *answer = malloc(sizeof *answer + key_bytes + note_bytes);
  if (!answer)
    return;
  *answer = (kiln_answer){.asked = asked,
                          .instance = choice->instance,
                          .layer = choice->layer,
                          .skipped = choice->skipped,
                          .time_us = choice->time_us};
  memcpy(answer->key, problem->key, key_bytes);
  answer->note = memcpy(answer->key + key_bytes, choice->note, note_bytes);
  free(set[KILN_ANSWER_WAYS - 1]);
  put_first(set, KILN_ANSWER_WAYS - 1, answer);
}

void kiln_answers_clear(kiln_answers *answers) {
  for (int set = 0; set < KILN_ANSWER_SETS; set++) {
    for (int way = 0; way < KILN_ANSWER_WAYS; way++) {
      free(answers->sets[set][way]);
      answers->sets[set][way] = NULL;
    }
  }
}
