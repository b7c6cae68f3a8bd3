#include "selftest/suite.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "selftest/maker.h"

suite_size suite_size_for(const kiln_device_info *device) {
  if (!device->level && device->units > 16)
    return SUITE_WIDE;
  return strncmp(device->model, "simulated", strlen("simulated")) == 0 ? SUITE_SMALL : SUITE_FULL;
}

void offer(suite *to, const char *format, ...) {
  char *line = NULL;
  va_list arguments;
  va_start(arguments, format);
  const int length = vasprintf(&line, format, arguments);
  va_end(arguments);
  /* One NaN would leave nothing to check in a reduction. */
  const bool reduces = strcmp(to->of.op, "elementwise") != 0;
  const data_kind kinds[] = {DATA_RANDOM, DATA_INTEGERS, DATA_RANDOM,
                             reduces ? DATA_RANDOM : DATA_ANY_BITS};
  to->exercises = or_exit(reallocarray(to->exercises, (size_t)to->count + 1, sizeof(exercise)));
  exercise *added = &to->exercises[to->count++];
  *added = (exercise){.line = or_exit(length < 0 ? NULL : line)};
  added->kind = kinds[draw_for(to, 0, COUNT(kinds) - 1)];
  added->seed = (uint64_t)draw_for(to, 0, 9999);
}

/* On small integers, right results mostly agree to the bit whatever the order of a sum. */
void make_common(suite *of) {
  exercise *latest = &of->exercises[of->count - 1];
  *latest = (exercise){latest->line, DATA_INTEGERS, of->seed, .common = true};
}

static const maker *maker_of(const kiln_instance_info *instance) {
  static const struct {
    const char *op; /* how the names of its ops start */
    const maker *makers;
  } families[] = {{"batchnorm_", batchnorm_makers},
                  {"conv_", conv_makers},
                  {"elementwise", elementwise_makers},
                  {"gemm", gemm_makers}};
  for (int i = 0; i < COUNT(families); i++) {
    if (strncmp(instance->op, families[i].op, strlen(families[i].op)) != 0)
      continue;
    const maker *found = families[i].makers;
    while (found->algorithm && strcmp(found->algorithm, instance->algorithm) != 0)
      found++;
    return found;
  }
  return NULL;
}

/* An elementwise problem names a function's inputs, outputs and scalars. It is valid only with the
 * right number of inputs. */
static outcome apply_function(const char *name, kiln_problem **problem) {
  kiln_elementwise desc = {.fn = name};
  for (int i = 0; i < KILN_MAX_INPUTS; i++) {
    desc.inputs[i] = (kiln_tensor_desc){.type = KILN_F32};
    if (kiln_problem_elementwise(&desc, problem) == KILN_OK)
      return SUCCEEDED;
  }
  return FAIL(FAILED, "cannot learn the tensors of %s: %s", name, kiln_last_error());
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

/* An algorithm with no type among its parameters may have been written for any one. */
static void make_in_each_type(const maker *by, suite *of) {
  const bool integers = strcmp(of->of.op, "elementwise") == 0 || strcmp(of->of.op, "gemm") == 0;
  for (kiln_type type = KILN_F64; type <= (integers ? KILN_I8 : KILN_BF16); type++) {
    const char *name = kiln_type_name(type), *wide = type == KILN_F64 ? name : "f32";
    char *typed =
        format_text("type=%s x_type=%s y_type=%s dx_type=%s dy_type=%s d_type=%s "
                    "scale_type=%s grad_type=%s stat_type=%s",
                    name, name, name, name, name, type == KILN_I8 ? "i32" : name, wide, wide, wide);
    of->of.parameters = typed;
    by->make(of);
    free(typed);
  }
}

static void keep_at_random(suite *of, int count) {
  while (of->count > count) {
    exercise *dropped = &of->exercises[draw_for(of, 0, of->count - 1)];
    free(dropped->line);
    *dropped = of->exercises[--of->count];
  }
}

outcome suite_make(const kiln_instance_info *of, suite_size size, uint64_t seed, suite *made) {
  *made = (suite){.of = *of, .size = size, .seed = seed, .dice = {.seed = seed}};
  for (const char *letter = of->name; *letter; letter++)
    made->dice.seed = mix(made->dice.seed, (unsigned char)*letter);
  const maker *by = maker_of(of);
  if (!by)
    return FAIL(FAILED, "there are no problems for the op %s", of->op);
  kiln_problem *applied = NULL;
  TRY(apply_function(of->function, &applied));
  char *types = types_among(of->parameters);
  made->function = kiln_problem_describe(applied);
  made->of.parameters = by->algorithm ? of->parameters : types;
  by->make(made);
  if (!by->algorithm && !of->general && !*types)
    make_in_each_type(by, made);
  made->of = *of;
  made->function = NULL;
  free(types);
  kiln_problem_destroy(applied);

  /* General instances differ only in their function, so they can share out the shapes. */
  if (size == SUITE_SMALL && of->general && strcmp(of->function, "copy") != 0)
    keep_at_random(made, (made->count + 3) / 4 + 1);
  made->least = of->general ? made->count : by->least;
  return SUCCEEDED;
}

void suite_free(suite *gone) {
  for (int i = 0; i < gone->count; i++)
    free(gone->exercises[i].line);
  free(gone->exercises);
}
