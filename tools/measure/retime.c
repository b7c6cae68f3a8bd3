#include "measure/retime.h"

#include <stdlib.h>
#include <string.h>

#include "interrupt.h"

enum { MOST_LEADERS = 5 };

typedef struct leader {
  candidate *who;
  kiln_plan *plan;
  double times[MOST_ROUNDS];
} leader;

static int by_value(const void *a, const void *b) {
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static double median_of(const double *times, int count) {
  double sorted[MOST_ROUNDS];
  memcpy(sorted, times, (size_t)count * sizeof *sorted);
  qsort(sorted, (size_t)count, sizeof *sorted, by_value);
  return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

/* The registry's pick always gets a second chance: nothing worse than it should be recorded. */
static int choose(benchmark *of, leader *chosen) {
  const double bar = of->candidates->time_us * (is_cpu(of->device) ? 1.3 : 1.1);
  int count = 0;
  for (size_t i = 0; i < of->count && of->candidates[i].state == TIMED; i++)
    if (of->candidates[i].rank == 0 || (i < MOST_LEADERS && of->candidates[i].time_us <= bar))
      chosen[count++].who = &of->candidates[i];
  return count;
}

static outcome time_rounds(const benchmark *of, kiln_timer *timer, double budget_us, int rounds,
                           leader *all, int count) {
  for (leader *one = all; one < all + count; one++)
    TRY_KILN(kiln_plan_named(of->device, of->problem, &of->options, one->who->name, &one->plan));
  for (int round = 0; round < rounds; round++) {
    for (int turn = 0; turn < count; turn++) {
      TRY(unless_interrupted());
      leader *one = &all[(round + turn) % count];
      TRY_KILN(
          kiln_timer_measure(timer, one->plan, one->who->once_us, budget_us, &one->times[round]));
    }
  }
  for (leader *one = all; one < all + count; one++)
    one->who->time_us = median_of(one->times, rounds);
  return SUCCEEDED;
}

/* By a hundredth on the whole, and in two rounds of three. */
static bool clearly_beats(const leader *one, const leader *other, int rounds) {
  int won = 0;
  for (int round = 0; round < rounds; round++)
    won += one->times[round] < other->times[round];
  return one->who->time_us < 0.99 * other->who->time_us && 3 * won >= 2 * rounds;
}

/* The fastest is never clearly beaten, so there is always one. */
static size_t best_unbeaten(const leader *all, int count, int rounds) {
  size_t rank = SIZE_MAX;
  for (const leader *one = all; one < all + count; one++) {
    bool beaten = false;
    for (const leader *other = all; other < all + count; other++)
      beaten |= clearly_beats(other, one, rounds);
    rank = !beaten && one->who->rank < rank ? one->who->rank : rank;
  }
  return rank;
}

outcome retime_leaders(benchmark *of, kiln_timer *timer, double budget_us, int rounds,
                       size_t *winner) {
  leader all[MOST_LEADERS + 1] = {0};
  const int count = choose(of, all);
  const outcome result =
      count > 1 ? time_rounds(of, timer, budget_us, rounds, all, count) : SUCCEEDED;
  *winner = best_unbeaten(all, count, rounds);
  for (int i = 0; i < count; i++)
    kiln_plan_destroy(all[i].plan);
  return result;
}
