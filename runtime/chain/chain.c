/* Turns a recipe into the problems of a chain's passes. */
#include "chain/chain.h"

#include <string.h>

#include "problem/problem.h"

/* What a pass reads or writes. */
typedef struct tensor {
  kiln_operand operand;
  uint8_t slot;
} tensor;

static bool belongs_to_function(const kiln_problem *problem, const kiln_split *split,
                                const char *name) {
  for (int i = 1; split->plain_input && i < problem->info.input_count; i++)
    if (strcmp(name, problem->inputs[i].name) == 0)
      return true;
  for (int i = 0; split->plain_input && i < problem->function->scalar_count; i++)
    if (strcmp(name, problem->function->scalars[i]) == 0)
      return true;
  const size_t length = split->function_key ? strlen(split->function_key) : 0;
  return length > 0 && strncmp(name, split->function_key, length) == 0 &&
         (name[length] == '.' || name[length] == '\0');
}

unsigned kiln_function_inputs(const kiln_problem *problem, const kiln_split *split) {
  unsigned inputs = 0;
  for (int i = 0; i < problem->info.input_count; i++)
    inputs |= (unsigned)belongs_to_function(problem, split, problem->inputs[i].name) << i;
  return inputs;
}

static kiln_tensor_desc desc_of(const kiln_operand *operand) {
  return (kiln_tensor_desc){.type = operand->type,
                            .rank = operand->rank,
                            .shape = operand->shape,
                            .strides = operand->strides,
                            .offset = operand->offset};
}

/* With each axis that only repeats elements cut to one. */
static kiln_operand distinct_part(kiln_operand operand) {
  for (int axis = 0; axis < operand.rank; axis++)
    operand.shape[axis] = operand.strides[axis] == 0 ? 1 : operand.shape[axis];
  return operand;
}

/* With the same order in memory, a temporary's elementwise pass only streams. */
typedef enum layout { SAME_ORDER, ROW_MAJOR, COLUMN_MAJOR } layout;

static tensor add_temporary(kiln_chain *chain, const kiln_operand *like, kiln_type type,
                            bool broadcasts, layout wanted) {
  const kiln_operand distinct = broadcasts ? distinct_part(*like) : *like;
  tensor made = {*like, (uint8_t)(KILN_FIRST_TEMPORARY + chain->temporary_count)};
  int64_t order[KILN_MAX_RANK], elements = 1;
  kiln_memory_order(like, order);
  for (int i = 0; wanted != SAME_ORDER && i < like->rank; i++)
    order[i] = wanted == COLUMN_MAJOR && i >= like->rank - 2 ? 2 * like->rank - 3 - i : i;
  kiln_packed_strides(like->rank, distinct.shape, order, made.operand.strides);
  for (int axis = 0; axis < like->rank; axis++) {
    elements *= distinct.shape[axis];
    made.operand.strides[axis] *= distinct.shape[axis] == like->shape[axis];
  }
  made.operand.type = type;
  made.operand.offset = 0;
  if (chain->temporary_count == 0)
    chain->temporary_bytes = KILN_ALIGNMENT;
  chain->offsets[chain->temporary_count++] = chain->temporary_bytes - KILN_ALIGNMENT;
  chain->temporary_bytes +=
      (size_t)((kiln_type_bytes(type, elements) - 1) / KILN_ALIGNMENT + 1) * KILN_ALIGNMENT;
  return made;
}

/* Wherever the caller may give an output an input's memory, the pass must allow it too. */
static kiln_status check_in_place(const kiln_problem *problem, const kiln_pass *pass) {
  for (int o = 0; o < pass->problem->info.output_count; o++) {
    const int output = pass->wiring.outputs[o];
    for (int i = 0; output < KILN_FIRST_TEMPORARY && i < pass->problem->info.input_count; i++) {
      const int input = pass->wiring.inputs[i];
      const bool shared = input < KILN_FIRST_OUTPUT
                              ? problem->in_place[output - KILN_FIRST_OUTPUT] >> input & 1
                              : input == output;
      KILN_CHECK(!shared || pass->problem->in_place[o] >> i & 1, "a pass cannot run in place");
    }
  }
  return KILN_OK;
}

static bool applies_to(const kiln_split *split, const kiln_recipe *recipe, int input) {
  return recipe->unfused && split->function_input == input;
}

/* The problem's inputs and then its outputs, as the main pass sees them. */
static void place_tensors(const kiln_problem *problem, const kiln_split *split,
                          const kiln_recipe *recipe, kiln_chain *chain, tensor *placed) {
  for (int i = 0; i < problem->info.input_count; i++) {
    const layout usual = split->column_major >> i & 1 ? COLUMN_MAJOR : ROW_MAJOR;
    *placed++ = recipe->inputs[i] ? add_temporary(chain, &problem->inputs[i], recipe->inputs[i],
                                                  !applies_to(split, recipe, i),
                                                  recipe->row_major ? usual : SAME_ORDER)
                                  : (tensor){problem->inputs[i], (uint8_t)i};
  }
  for (int o = 0; o < problem->info.output_count; o++)
    *placed++ = recipe->result && o == split->result
                    ? add_temporary(chain, &problem->outputs[o], recipe->result, false, SAME_ORDER)
                    : (tensor){problem->outputs[o], (uint8_t)(KILN_FIRST_OUTPUT + o)};
}

static const tensor *tensor_named(const tensor *tensors, int count, const char *name) {
  for (int t = 0; t < count; t++)
    if (strcmp(tensors[t].operand.name, name) == 0)
      return &tensors[t];
  return NULL;
}

static bool leaves_main(const kiln_problem *problem, const kiln_split *split,
                        const kiln_recipe *recipe, const char *key) {
  return (recipe->unfused && belongs_to_function(problem, split, key)) ||
         (recipe->unscaled && split->addend &&
          (strcmp(key, problem->inputs[split->addend].name) == 0 ||
           strcmp(key, problem->info.scalar_names[split->addend_scale]) == 0));
}

/* The same op, from the same keys, but for the tensors that moved and what other passes do. */
static kiln_status describe_main(const kiln_problem *problem, const kiln_split *split,
                                 const kiln_recipe *recipe, const tensor *tensors,
                                 kiln_problem **main) {
  const kiln_problem_info *info = &problem->info;
  kiln_tensor_desc descs[KILN_FIRST_TEMPORARY];
  kiln_key keys[KILN_FIRST_TEMPORARY + KILN_MAX_OPTIONS + KILN_MAX_SCALARS + 1];
  int count = 0, kept = 0;
  for (int t = 0; t < info->input_count + info->output_count; t++) {
    descs[t] = desc_of(&tensors[t].operand);
    /* A tensor that is updated in place has one key for both its uses. */
    if (!tensor_named(tensors, t, tensors[t].operand.name))
      keys[count++] = (kiln_key){.name = tensors[t].operand.name, .tensor = &descs[t]};
  }
  for (int i = 0; i < problem->option_count; i++)
    keys[count++] = (kiln_key){.name = problem->options[i].key, .text = problem->options[i].value};
  for (int i = 0; i < info->scalar_count; i++)
    keys[count++] =
        (kiln_key){.name = info->scalar_names[i],
                   .number = recipe->unscaled && i == split->scale ? 1 : info->scalars[i]};
  for (int k = 0; k < count; k++)
    if (!leaves_main(problem, split, recipe, keys[k].name))
      keys[kept++] = keys[k];
  keys[kept] = (kiln_key){0};
  return kiln_problem_create(info->op, keys, main);
}

static kiln_status wire_main(const kiln_problem *problem, const tensor *tensors, kiln_pass *main) {
  const kiln_problem_info *whole = &problem->info, *part = &main->problem->info;
  for (int t = 0; t < part->input_count + part->output_count; t++) {
    const int o = t - part->input_count;
    const tensor *found = o < 0 ? tensor_named(tensors, whole->input_count, part->inputs[t]->name)
                                : tensor_named(tensors + whole->input_count, whole->output_count,
                                               part->outputs[o]->name);
    KILN_CHECK(found, "the main pass has a tensor that the problem lacks");
    *(o < 0 ? &main->wiring.inputs[t] : &main->wiring.outputs[o]) = found->slot;
  }
  /* The function's scalars come last, so the others keep their places. */
  for (int i = 0; i < part->scalar_count; i++)
    main->wiring.scalars[i] = (uint8_t)i;
  return KILN_OK;
}

kiln_status kiln_chain_begin(const kiln_problem *problem, const kiln_split *split,
                             const kiln_recipe *recipe, kiln_chain *chain) {
  *chain = (kiln_chain){0};
  for (int i = 0; i < problem->info.input_count; i++)
    chain->main += recipe->inputs[i] != KILN_NO_TYPE;
  chain->pass_count = chain->main + 1;
  kiln_pass *main = &chain->passes[chain->main];
  tensor tensors[KILN_FIRST_TEMPORARY];
  place_tensors(problem, split, recipe, chain, tensors);
  if (recipe->unfused && split->plain_input)
    tensors[0].operand.name = split->plain_input;
  /* A function that runs last must find its inputs as the caller left them. */
  for (int o = 0; applies_to(split, recipe, -1) && o < problem->info.output_count; o++)
    KILN_CHECK(tensors[problem->info.input_count + o].slot >= KILN_FIRST_TEMPORARY ||
                   !(problem->in_place[o] & kiln_function_inputs(problem, split)),
               "the main pass may overwrite an input of the function");
  KILN_TRY(describe_main(problem, split, recipe, tensors, &main->problem));
  KILN_CHECK(recipe->unscaled || main->problem->info.compute == problem->info.compute,
             "the main pass computes in another type");
  KILN_TRY(wire_main(problem, tensors, main));
  if (recipe->unscaled)
    main->wiring.scalars[split->scale] = KILN_OWN_SCALAR;
  if (recipe->unscaled && split->addend)
    main->wiring.scalars[split->addend_scale] = KILN_OWN_SCALAR;
  return check_in_place(problem, main);
}

/* A pass from one tensor to another: the problem's function, or else a copy. */
static kiln_status describe_pass(const kiln_problem *problem, const kiln_split *split,
                                 bool applies_function, tensor from, tensor to, kiln_pass *pass) {
  if (!applies_function) {
    from.operand = distinct_part(from.operand);
    memcpy(to.operand.shape, from.operand.shape, sizeof to.operand.shape);
  }
  kiln_elementwise desc = {
      .fn = "copy", .inputs = {desc_of(&from.operand)}, .outputs = {desc_of(&to.operand)}};
  pass->wiring = (kiln_wiring){.inputs = {from.slot}, .outputs = {to.slot}};
  if (applies_function) {
    const int first_scalar = problem->info.scalar_count - problem->function->scalar_count;
    desc.fn = problem->function->name;
    desc.scalars = problem->scalars + first_scalar;
    for (int i = 0; i < problem->function->scalar_count; i++)
      pass->wiring.scalars[i] = (uint8_t)(first_scalar + i);
    for (int i = 0, used = 1; i < problem->info.input_count; i++) {
      if (belongs_to_function(problem, split, problem->inputs[i].name)) {
        desc.inputs[used] = desc_of(&problem->inputs[i]);
        pass->wiring.inputs[used++] = (uint8_t)i;
      }
    }
  }
  KILN_TRY(kiln_problem_elementwise(&desc, &pass->problem));
  return check_in_place(problem, pass);
}

static kiln_status describe_scaling(const kiln_problem *problem, const kiln_split *split,
                                    tensor from, tensor to, kiln_pass *pass) {
  pass->wiring = (kiln_wiring){{from.slot, (uint8_t)split->addend},
                               {to.slot},
                               {(uint8_t)split->scale, (uint8_t)split->addend_scale}};
  const double scalars[] = {problem->scalars[split->scale], problem->scalars[split->addend_scale]};
  kiln_elementwise desc = {.fn = split->addend ? "axpby" : "scale",
                           .inputs = {desc_of(&from.operand)},
                           .outputs = {desc_of(&to.operand)},
                           .scalars = scalars};
  if (split->addend)
    desc.inputs[1] = desc_of(&problem->inputs[split->addend]);
  KILN_TRY(kiln_problem_elementwise(&desc, &pass->problem));
  return check_in_place(problem, pass);
}

kiln_status kiln_chain_complete(const kiln_problem *problem, const kiln_split *split,
                                const kiln_recipe *recipe, kiln_chain *chain) {
  tensor tensors[KILN_FIRST_TEMPORARY];
  chain->temporary_count = 0;
  place_tensors(problem, split, recipe, chain, tensors);
  kiln_pass *next = chain->passes;
  for (int i = 0; i < problem->info.input_count; i++)
    if (recipe->inputs[i])
      KILN_TRY(describe_pass(problem, split, applies_to(split, recipe, i),
                             (tensor){problem->inputs[i], (uint8_t)i}, tensors[i], next++));
  if (!recipe->result && !applies_to(split, recipe, -1))
    return KILN_OK;
  const tensor result = {problem->outputs[split->result],
                         (uint8_t)(KILN_FIRST_OUTPUT + split->result)};
  tensor from = tensors[problem->info.input_count + split->result];
  if (recipe->unscaled) {
    const tensor scaled = recipe->unfused ? add_temporary(chain, &result.operand,
                                                          problem->info.compute, false, SAME_ORDER)
                                          : result;
    KILN_TRY(describe_scaling(problem, split, from, scaled, &chain->passes[chain->pass_count++]));
    if (!recipe->unfused)
      return KILN_OK;
    from = scaled;
  }
  return describe_pass(problem, split, applies_to(split, recipe, -1), from, result,
                       &chain->passes[chain->pass_count++]);
}

void kiln_chain_release(kiln_chain *chain) {
  for (int p = 0; p < chain->pass_count; p++)
    kiln_problem_destroy(chain->passes[p].problem);
}
