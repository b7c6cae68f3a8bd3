#include "selftest/suite.h"

#include <stdlib.h>
#include <string.h>

#include "check/families.h"

kiln_suite_size suite_size_for(const kiln_device_info *device) {
  if (!device->level && device->units > 16)
    return KILN_SUITE_WIDE;
  return strncmp(device->model, "simulated", strlen("simulated")) == 0 ? KILN_SUITE_SMALL
                                                                       : KILN_SUITE_FULL;
}

static const kiln_maker *maker_of(const kiln_problems *problems, const char *algorithm) {
  const kiln_maker *found = problems->makers;
  while (found->algorithm && strcmp(found->algorithm, algorithm) != 0)
    found++;
  return found;
}

/* In an unknown algorithm, a parameter such as `tile` could mean anything. */
static char *types_among(const char *parameters) {
  char *kept = allocate(strlen(parameters) + 1, 1), *end = kept;
  for (const char *at = parameters; *at;) {
    const size_t length = strcspn(at, " ") + (strchr(at, ' ') != NULL);
    if (memmem(at, length, "type=", strlen("type=")))
      end = mempcpy(end, at, length);
    at += length;
  }
  return kept;
}

static void make_in_each_type(const kiln_problems *problems, const kiln_maker *by, kiln_suite *of) {
  const char *const parameters = of->of.parameters;
  for (kiln_type type = 1; kiln_type_is_valid(type); type++) {
    const kiln_string typed = problems->parameters_for(type);
    of->of.parameters = typed.text;
    /* An algorithm names a narrow type if it takes one, and most ops refuse them. */
    if (*typed.text && !kiln_type_is_narrow(type))
      by->make(of);
    of->of.parameters = parameters;
  }
}

static void keep_at_random(kiln_suite *of, int count) {
  while (of->count > count) {
    kiln_test_problem *dropped = &of->problems[kiln_draw(of, 0, of->count - 1)];
    free(dropped->line);
    *dropped = of->problems[--of->count];
  }
}

outcome suite_make(const kiln_instance *instance, kiln_suite_size size, uint64_t seed,
                   kiln_suite *made) {
  const kiln_instance_info *of = &instance->info;
  *made = (kiln_suite){
      .of = *of, .function = instance->function, .size = size, .seed = seed, .random.seed = seed};
  for (const char *letter = of->name; *letter; letter++)
    made->random.seed = kiln_mix(made->random.seed, (unsigned char)*letter);
  const kiln_check *check = NULL;
  TRY(check_of(of->op, &check));
  made->reduces = check->reference->reduces;
  const kiln_maker *by = maker_of(check->problems, of->algorithm);
  char *types = types_among(of->parameters);
  made->of.parameters = by->algorithm ? of->parameters : types;
  by->make(made);
  if (!by->algorithm && !of->general && !*types && check->problems->parameters_for)
    make_in_each_type(check->problems, by, made);
  made->of = *of;
  free(types);

  /* General instances differ only in their function, so they can share out the shapes. */
  if (size == KILN_SUITE_SMALL && of->general && strcmp(of->function, "copy") != 0)
    keep_at_random(made, (made->count + 3) / 4 + 1);
  made->least = of->general ? made->count : by->least;
  return SUCCEEDED;
}

void suite_free(kiln_suite *gone) {
  for (int i = 0; i < gone->count; i++)
    free(gone->problems[i].line);
  free(gone->problems);
}
