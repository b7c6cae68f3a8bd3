/* Binds a run's pointers and scalars by their names. */
#include <string.h>

#include "problem/problem.h"
#include "text.h"

static kiln_status refuse_name(const kiln_problem_info *info, const char *name) {
  char names[768] = "";
  for (int i = 0; i < info->input_count; i++)
    kiln_append_word(names, sizeof names, info->inputs[i]->name);
  for (int o = 0; o < info->output_count; o++) {
    const kiln_operand *output = info->outputs[o];
    if (output->same_as < 0 || strcmp(output->name, info->inputs[output->same_as]->name) != 0)
      kiln_append_word(names, sizeof names, output->name);
  }
  for (int i = 0; i < info->scalar_count; i++)
    kiln_append_word(names, sizeof names, info->scalar_names[i]);
  return KILN_FAIL(KILN_INVALID, "the problem has no tensor or scalar \"%.60s\" (it has: %s)", name,
                   names);
}

/* A tensor that is updated in place has one name as an input and as an output. */
static bool bind_tensor(const kiln_problem_info *info, const kiln_arg *arg, kiln_args *args) {
  bool found = false;
  for (int i = 0; i < info->input_count; i++)
    if (strcmp(info->inputs[i]->name, arg->name) == 0)
      args->inputs[i] = arg->data, found = true;
  for (int o = 0; o < info->output_count; o++)
    if (strcmp(info->outputs[o]->name, arg->name) == 0)
      args->outputs[o] = (void *)arg->data, found = true;
  return found;
}

static kiln_status bind_one(const kiln_problem_info *info, const kiln_arg *arg, kiln_args *args,
                            double *scalars) {
  KILN_CHECK_RESERVED(arg, "kiln_arg");
  if (bind_tensor(info, arg, args)) {
    KILN_CHECK(arg->number == 0, "%s is a tensor: give its data, not a number", arg->name);
    return KILN_OK;
  }
  for (int i = 0; i < info->scalar_count; i++) {
    if (strcmp(info->scalar_names[i], arg->name) == 0) {
      KILN_CHECK(!arg->data, "%s is a scalar: give its number, not data", arg->name);
      scalars[i] = arg->number;
      return KILN_OK;
    }
  }
  return refuse_name(info, arg->name);
}

static kiln_status complete(const kiln_operand *tensor, const kiln_args *args, const void **data) {
  if (!*data && tensor->same_as >= 0)
    *data = args->inputs[tensor->same_as];
  KILN_CHECK(*data || tensor->elements == 0, "no data is given for %s", tensor->name);
  return KILN_OK;
}

kiln_status kiln_args_by_name(const kiln_problem *problem, const kiln_arg *named, kiln_args *args,
                              double scalars[KILN_MAX_SCALARS]) {
  KILN_NOT_NULL(problem);
  KILN_NOT_NULL(named);
  KILN_NOT_NULL(args);
  KILN_NOT_NULL(scalars);
  const kiln_problem_info *info = &problem->info;
  *args = (kiln_args){.scalars = scalars};
  for (int i = 0; i < info->scalar_count; i++)
    scalars[i] = info->scalars[i];
  for (const kiln_arg *arg = named; arg->name; arg++) {
    for (const kiln_arg *earlier = named; earlier < arg; earlier++)
      KILN_CHECK(strcmp(earlier->name, arg->name) != 0, "%s is given twice", arg->name);
    KILN_TRY(bind_one(info, arg, args, scalars));
  }
  for (int i = 0; i < info->input_count; i++)
    KILN_TRY(complete(info->inputs[i], args, &args->inputs[i]));
  for (int o = 0; o < info->output_count; o++) {
    const void *data = args->outputs[o];
    KILN_TRY(complete(info->outputs[o], args, &data));
    args->outputs[o] = (void *)data;
  }
  return KILN_OK;
}
