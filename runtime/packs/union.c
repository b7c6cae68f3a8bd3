#include "packs/union.h"

#include <stdlib.h>
#include <string.h>

#include "kiln/error.h"
#include "registry.h"
#include "text.h"

static bool same_names(const char *const *a, const char *const *b, int count) {
  for (int i = 0; i < count; i++)
    if (strcmp(a[i], b[i]) != 0)
      return false;
  return true;
}

static bool same_function(const kiln_function *a, const kiln_function *b) {
  if (a->input_count != b->input_count || a->output_count != b->output_count ||
      a->scalar_count != b->scalar_count || a->step_count != b->step_count)
    return false;
  for (const kiln_step *x = a->steps, *y = b->steps; x < a->steps + a->step_count; x++, y++)
    if (x->operation != y->operation || memcmp(x->of, y->of, sizeof x->of) != 0 ||
        x->number != y->number)
      return false;
  return memcmp(a->results, b->results, sizeof a->results) == 0 &&
         same_names(a->inputs, b->inputs, a->input_count) &&
         same_names(a->outputs, b->outputs, a->output_count) &&
         same_names(a->scalars, b->scalars, a->scalar_count);
}

/* A pack may be older than a function that Kiln ships, and have its own of that name. Kiln's gives
 * way, unless another pack has instances of it. */
static bool gives_way(const kiln_pack *old, const kiln_function *known, const kiln_pack *added) {
  const kiln_function *own = kiln_pack_function(added, known->name);
  if (!known->replaceable || !own || own->replaceable)
    return false;
  for (size_t t = 0; t < old->target_count; t++) {
    const kiln_instance *rows = old->targets[t]->instances;
    for (size_t i = 0; i < old->targets[t]->instance_count; i++)
      if (rows[i].function == known && rows[i].info.pack)
        return false;
  }
  return true;
}

static kiln_status join_functions(const kiln_pack *old, const kiln_pack *added, kiln_union *both) {
  for (size_t i = 0; i < old->function_count; i++)
    if (!gives_way(old, old->functions[i], added))
      both->functions[both->pack.function_count++] = old->functions[i];
  for (size_t i = 0; i < added->function_count; i++) {
    const kiln_function *function = added->functions[i];
    const kiln_function *known = kiln_pack_function(&both->pack, function->name);
    KILN_CHECK(!known || same_function(known, function),
               "its function %s differs from the one that is already loaded: rename it",
               function->name);
    if (!known)
      both->functions[both->pack.function_count++] = function;
  }
  return KILN_OK;
}

static kiln_status join_ops(const kiln_pack *old, const kiln_pack *added, const char *path,
                            kiln_union *both) {
  for (size_t i = 0; i < old->op_count; i++)
    both->ops[both->pack.op_count++] = old->ops[i];
  for (size_t i = 0; i < added->op_count; i++) {
    const kiln_op_row *op = &added->ops[i];
    const kiln_op_row *known = kiln_pack_op(old, op->info.name);
    KILN_CHECK(!known, "%s already has an op named %s: rename it",
               known->info.pack ? known->info.pack : "Kiln", op->info.name);
    both->ops[both->pack.op_count] = *op;
    both->ops[both->pack.op_count++].info.pack = path;
  }
  return KILN_OK;
}

/* Gives a target a copy of its rows, less those of functions that gave way. */
static void drop_replaced_rows(const kiln_union *both, kiln_instance *rows, kiln_target *target) {
  size_t count = 0;
  for (size_t i = 0; i < target->instance_count; i++) {
    const kiln_instance *row = &target->instances[i];
    if (row->function == kiln_pack_function(&both->pack, row->info.function))
      rows[count++] = *row;
  }
  target->instances = rows;
  target->instance_count = count;
}

/* Merges by name. With one of Kiln's algorithms, one name is one instance, so the old row stays,
 * and only gains the instruction sets that it lacked. */
static kiln_status join_rows(const kiln_union *both, const kiln_target *added, const char *path,
                             kiln_instance *rows, kiln_target *target) {
  const kiln_instance *old = target->instances, *const old_end = old + target->instance_count;
  size_t count = 0;
  for (const kiln_instance *row = added->instances; row < added->instances + added->instance_count;
       row++) {
    while (old < old_end && strcmp(old->info.name, row->info.name) < 0)
      rows[count++] = *old++;
    if (old < old_end && strcmp(old->info.name, row->info.name) == 0) {
      KILN_CHECK(!old->algorithm->added && !row->algorithm->added &&
                     strcmp(old->info.function, row->info.function) == 0 &&
                     strcmp(old->info.parameters, row->info.parameters) == 0,
                 "%s already has an instance named %s: rename its algorithm or its function",
                 old->info.pack ? old->info.pack : "Kiln", row->info.name);
      rows[count] = *old++;
      for (int level = 0; level < KILN_LEVELS; level++)
        if (!rows[count].entries[level])
          rows[count].entries[level] = row->entries[level];
      count++;
      continue;
    }
    rows[count] = *row;
    rows[count].info.pack = path;
    /* A function is known by its address. */
    rows[count++].function = kiln_pack_function(&both->pack, row->info.function);
  }
  while (old < old_end)
    rows[count++] = *old++;
  target->instances = rows;
  target->instance_count = count;
  return KILN_OK;
}

static kiln_status refuse_targets(const kiln_pack *old, const kiln_pack *added) {
  char names[2][256] = {"", ""};
  for (size_t t = 0; t < added->target_count; t++)
    kiln_append_word(names[0], sizeof names[0], added->targets[t]->name);
  for (size_t t = 0; t < old->target_count; t++)
    kiln_append_word(names[1], sizeof names[1], old->targets[t]->name);
  return KILN_FAIL(KILN_INVALID, "it has instances only for %s, and this Kiln was built for %s",
                   names[0], names[1]);
}

kiln_status kiln_union_make(const kiln_pack *old, const kiln_pack *added, const char *path,
                            kiln_union *both) {
  *both = (kiln_union){0};
  size_t row_count = 0;
  for (size_t t = 0; t < old->target_count; t++) {
    const kiln_target *more = kiln_pack_target(added, old->targets[t]->name);
    row_count += more ? old->targets[t]->instance_count + more->instance_count : 0;
  }
  if (row_count == 0)
    return refuse_targets(old, added);
  bool replaces = false;
  for (size_t i = 0; i < old->function_count; i++)
    replaces |= gives_way(old, old->functions[i], added);
  for (size_t t = 0; replaces && t < old->target_count; t++)
    row_count += old->targets[t]->instance_count;
  const size_t function_count = old->function_count + added->function_count;
  both->functions = (const kiln_function **)calloc(function_count, sizeof *both->functions);
  both->target_list = (const kiln_target **)calloc(old->target_count, sizeof *both->target_list);
  both->targets = calloc(old->target_count, sizeof *both->targets);
  both->rows = calloc(row_count, sizeof *both->rows);
  both->ops = calloc(old->op_count + added->op_count, sizeof *both->ops);
  if (!both->ops || !both->functions || !both->target_list || !both->targets || !both->rows)
    return KILN_NO_MEMORY();
  both->pack = (kiln_pack){both->target_list, old->target_count, both->functions, 0, both->ops, 0};
  KILN_TRY(join_ops(old, added, path, both));
  KILN_TRY(join_functions(old, added, both));

  kiln_instance *rows = both->rows;
  for (size_t t = 0; t < old->target_count; t++) {
    kiln_target *target = &both->targets[t];
    *target = *old->targets[t];
    both->target_list[t] = target;
    if (replaces) {
      drop_replaced_rows(both, rows, target);
      rows += target->instance_count;
    }
    const kiln_target *more = kiln_pack_target(added, target->name);
    if (more) {
      KILN_TRY(join_rows(both, more, path, rows, target));
      rows += target->instance_count;
    }
  }
  return KILN_OK;
}

void kiln_union_free(kiln_union *both) {
  free((void *)both->functions);
  free((void *)both->target_list);
  free(both->targets);
  free(both->rows);
  free(both->ops);
}
