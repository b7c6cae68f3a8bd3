#include "advice/refusals.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "io/string_set.h"

/* Another op's instances may stand in for the problem's own. */
static bool is_in_play(const char *op, const kiln_problem *problem, const kiln_candidate *ranked,
                       size_t count) {
  bool found = strcmp(kiln_problem_describe(problem)->op, op) == 0;
  for (size_t i = 0; i < count && !found; i++)
    found = strcmp(kiln_instance_describe(ranked[i].instance)->op, op) == 0;
  return found;
}

/* The reason without its numbers. Those within a name, as in f16, stay. */
static char *cause_of(const char *reason) {
  char *text = allocate(strlen(reason) + 1, 1), *to = text;
  for (const char *at = reason; *at; at++)
    if (!isdigit((unsigned char)*at) || (to > text && isalnum((unsigned char)to[-1])))
      *to++ = *at;
  return text;
}

static void add_to_cause(refusals *to, string_set *places, const refusal *one) {
  char *text = cause_of(one->reason);
  set_member *place = string_set_add(places, text);
  free(text);
  if (place->number == 0) {
    to->causes[to->cause_count] = (cause){.first = one};
    place->number = ++to->cause_count;
  }
  to->causes[place->number - 1].count++;
}

static int by_count(const void *first, const void *second) {
  const cause *a = first, *b = second;
  return a->count != b->count ? b->count - a->count : (int)(a->first - b->first);
}

refusals refusals_of(const kiln_device *device, const kiln_problem *problem,
                     const kiln_candidate *ranked, size_t ranked_count) {
  const char *target = kiln_device_describe(device)->target;
  const char *function = kiln_problem_describe(problem)->function;
  size_t most = 0;
  while (kiln_instance_at(target, most))
    most++;
  refusals found = {.all = allocate(most, sizeof(refusal)),
                    .causes = allocate(most, sizeof(cause))};
  string_set places = {0};
  for (size_t i = 0; i < most; i++) {
    const kiln_instance *instance = kiln_instance_at(target, i);
    const kiln_instance_info *info = kiln_instance_describe(instance);
    if (!is_in_play(info->op, problem, ranked, ranked_count) ||
        kiln_supports(device, problem, NULL, instance) == KILN_OK)
      continue;
    refusal *one = &found.all[found.count++];
    *one = (refusal){info, format_text("%s", kiln_last_error())};
    if (strcmp(info->function, function) == 0)
      add_to_cause(&found, &places, one);
    else
      found.other_functions++;
  }
  string_set_free(&places);
  qsort(found.causes, (size_t)found.cause_count, sizeof(cause), by_count);
  return found;
}

void refusals_free(refusals *gone) {
  for (int i = 0; i < gone->count; i++)
    free(gone->all[i].reason);
  free(gone->all);
  free(gone->causes);
}
