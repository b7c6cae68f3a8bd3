#include "check/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "check/families.h"
#include "kiln/check/elements.h"
#include "kiln/check/values.h"

const char *const data_kind_names[KILN_DATA_KINDS] = {[KILN_DATA_RANDOM] = "random",
                                                      [KILN_DATA_INTEGERS] = "integers",
                                                      [KILN_DATA_ANY_BITS] = "bits",
                                                      [KILN_DATA_POSITIVE] = "positive"};

/* Leaves out broadcast axes, so that each element is visited once. */
static kiln_operand distinct_elements(const kiln_operand *tensor) {
  kiln_operand distinct = *tensor;
  distinct.elements = tensor->elements > 0;
  for (int i = 0; i < tensor->rank; i++) {
    distinct.shape[i] = tensor->strides[i] == 0 ? 1 : tensor->shape[i];
    distinct.elements *= distinct.shape[i];
  }
  return distinct;
}

/* Stores the element that 64 random bits stand for. */
static void write_random(kiln_type type, kiln_data_kind kind, void *first, int64_t offset,
                         uint64_t bits) {
  const double uniform = (double)(bits >> 11) * 0x1p-52 - 1;
  const double unit = kind == KILN_DATA_POSITIVE ? (uniform + 1) / 4 : uniform;
  const double value =
      kind == KILN_DATA_INTEGERS
          ? (double)(bits % 17) - 8
          : unit * (kiln_type_is_integer(type) ? fmin(100, kiln_type_largest(type) + 1) : 2);
  if (kind == KILN_DATA_ANY_BITS)
    kiln_write_code(type, first, offset, bits);
  else if (kiln_type_class_of(type) == KILN_CLASS_BOOL)
    kiln_write_integer(type, first, offset, (int64_t)(bits >> 63));
  else if (kiln_type_class_of(type) == KILN_CLASS_UNSIGNED)
    kiln_write_value(type, first, offset, (kiln_type_bits(type) < 8 ? 1 : 2) * fabs(value));
  else if (kiln_type_specials_of(type) == KILN_SPECIALS_FNU)
    kiln_write_value(type, first, offset, exp2(value));
  else if (kind == KILN_DATA_RANDOM && !kiln_type_holds(KILN_F64, type))
    kiln_write_integer(type, first, offset, (int64_t)bits >> bits % 64);
  else
    kiln_write_value(type, first, offset, value);
}

static void fill_random(const buffer *input, kiln_data_kind kind, uint64_t seed) {
  const kiln_operand tensor = distinct_elements(input->tensor);
  const kiln_walk order = kiln_walk_of(&tensor);
  void *first = first_element(input, input->before);
#pragma omp parallel for if (tensor.elements > KILN_WALK_BATCH)
  for (int64_t start = 0; start < tensor.elements; start += KILN_WALK_BATCH) {
    kiln_element at = kiln_element_at(&order, start);
    for (int64_t i = start; i < start + KILN_WALK_BATCH && i < tensor.elements;
         i++, kiln_walk_on(&order, &at))
      write_random(tensor.type, kind, first, at.offset, kiln_mix(seed, (uint64_t)at.offset));
  }
}

static outcome fill_from_file(const buffer *input, const npy_array *file) {
  const kiln_operand *tensor = input->tensor;
  const kiln_walk order = kiln_walk_of(tensor);
  void *first = first_element(input, input->before);
  kiln_element at = {0};
  for (int64_t i = 0; i < tensor->elements; i++, kiln_walk_on(&order, &at))
    npy_convert(file, at.coord, tensor->type, first, at.offset);
  /* Strides may give several of the file's elements one address. */
  for (int64_t i = 0; i < tensor->elements; i++, kiln_walk_on(&order, &at)) {
    kiln_any_element wanted = {0};
    npy_convert(file, at.coord, tensor->type, &wanted, 0);
    if (!kiln_same_value(tensor->type, first, at.offset, &wanted))
      return FAIL(BAD_INPUT,
                  "%s: its strides put two different values of the file, %g and %g, at one address",
                  tensor->name, kiln_read_value(tensor->type, &wanted, 0),
                  kiln_read_value(tensor->type, first, at.offset));
  }
  return SUCCEEDED;
}

static outcome add_buffer(trial *to, const kiln_operand *tensor, bool input, buffer **added) {
  if (tensor->same_as >= 0) {
    *added = to->inputs[tensor->same_as];
    (*added)->written |= !input;
    return SUCCEEDED;
  }
  *added = &to->buffers[to->buffer_count++];
  return buffer_create(to->device, tensor, input, *added);
}

outcome trial_create(kiln_device *device, const kiln_problem *problem, const trial_data *data,
                     trial *made) {
  const kiln_problem_info *info = kiln_problem_describe(problem);
  *made = (trial){.device = device, .problem = problem, .info = info};
  made->host = (kiln_case){.problem = problem,
                           .info = info,
                           .target = kiln_device_describe(device)->target,
                           .kind = data->kind,
                           .seed = data->seed,
                           .device = device};
  const kiln_check *check = NULL;
  TRY(check_of(info->op, &check));
  made->reference = check->reference;
  for (int i = 0; i < info->input_count; i++) {
    TRY(add_buffer(made, info->inputs[i], true, &made->inputs[i]));
    made->host.inputs[i] = first_element(made->inputs[i], made->inputs[i]->before);
    made->args.inputs[i] = first_element(made->inputs[i], made->inputs[i]->device);
  }
  for (int o = 0; o < info->output_count; o++) {
    TRY(add_buffer(made, info->outputs[o], false, &made->outputs[o]));
    made->args.outputs[o] = first_element(made->outputs[o], made->outputs[o]->device);
  }
  for (int i = 0; i < info->input_count; i++) {
    const uint64_t seed = kiln_mix(data->seed, (uint64_t)i);
    made->host.given |= (uint32_t)(data->files[i] != NULL) << i;
    if (data->files[i])
      TRY(fill_from_file(made->inputs[i], data->files[i]));
    else if (info->inputs[i]->same_as < 0 &&
             !kiln_problem_sample(problem, i, data->seed, made->host.inputs[i]))
      fill_random(made->inputs[i], data->kind, seed);
  }
  if (made->reference->complete)
    made->reference->complete(&made->host);
  return SUCCEEDED;
}

void trial_destroy(trial *gone) {
  for (int i = 0; i < gone->buffer_count; i++)
    buffer_destroy(gone->device, &gone->buffers[i]);
  buffer_destroy(gone->device, &gone->workspace);
  free(gone->prepared);
  *gone = (trial){0};
}

static outcome prepare(trial *on, const kiln_plan *plan) {
  const int64_t bytes = (int64_t)kiln_plan_describe(plan)->workspace_bytes;
  if (bytes != on->workspace_tensor.span || !on->workspace.device) {
    buffer_destroy(on->device, &on->workspace);
    on->workspace_tensor =
        (kiln_operand){.name = "the workspace", .type = KILN_I8, .elements = bytes, .span = bytes};
    TRY(buffer_create(on->device, &on->workspace_tensor, false, &on->workspace));
    on->workspace.poison = UINT8_MAX; /* NaN, since it will hold floats */
  }
  TRY(buffer_reset(on->device, &on->workspace));
  for (int i = 0; i < on->buffer_count; i++)
    if (on->buffers[i].written || !on->inputs_in_place)
      TRY(buffer_reset(on->device, &on->buffers[i]));
  on->inputs_in_place = true;
  return SUCCEEDED;
}

outcome trial_run(trial *on, const kiln_plan *plan) {
  TRY(prepare(on, plan));
  TRY_KILN(kiln_run(plan, &on->args, first_element(&on->workspace, on->workspace.device), NULL));
  return from_kiln(kiln_wait(on->device, NULL));
}

double problem_bytes(const kiln_problem *problem) {
  const kiln_problem_info *info = kiln_problem_describe(problem);
  double bytes = 0;
  for (int t = 0; t < info->input_count + info->output_count; t++) {
    const int o = t - info->input_count;
    const kiln_operand *tensor = o < 0 ? info->inputs[t] : info->outputs[o];
    bytes += (double)kiln_type_bytes(tensor->type, distinct_elements(tensor).elements);
  }
  return bytes;
}

double problem_flops(const kiln_problem *problem) {
  const kiln_case shapes = {.problem = problem, .info = kiln_problem_describe(problem)};
  const kiln_check *check = NULL;
  if (check_of(shapes.info->op, &check) != SUCCEEDED)
    return 0;
  if (check->reference->flops)
    return check->reference->flops(&shapes);
  if (!check->reference->multiplies)
    return 0;
  return 2.0 * (double)check->reference->terms(&shapes) * (double)shapes.info->outputs[0]->elements;
}
