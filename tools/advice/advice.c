#include "advice/advice.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "advice/words.h"
#include "measure/benchmark.h"

/* A larger tile must promise this gain, since it has fewer registers left for a function. */
static const double noticeable = 1.25;
/* A runner-up is suggested too, unless its estimate is over this many times the best. */
static const double worth_trying = 1.5;

/* The tuned instances that do a whole problem with no pass around them, best first. */
typedef struct ranking {
  kiln_candidate *best;
  size_t count;
  bool outranked; /* some do it, but none counts, since a slow general instance beats them */
} ranking;

/* A nearby problem that tuned instances take. They are the models for new ones. */
typedef struct neighbour {
  problem_words words;
  ranking models;
  int distance;  /* from the problem */
  bool settable; /* a spec can give the first model the problem's own types */
} neighbour;

typedef struct search {
  const kiln_device *device;
  const char *function; /* the one that `own` leaves out, or NULL */
  problem_words own;
  int odd_output; /* the output's word, if that function has an input unlike it; or -1 */
  neighbour nearest;
} search;

static const kiln_instance_info *info_at(const ranking *of, size_t place) {
  return kiln_instance_describe(of->best[place].instance);
}

static ranking rank_tuned(const kiln_device *device, const kiln_problem *problem) {
  ranking found = {0};
  size_t all = 0;
  if (!problem || rank_all(device, problem, NULL, &found.best, &all) != SUCCEEDED)
    return found;
  const kiln_options no_slow = {.refuse_slow = true};
  const bool slow = all > 0 && info_at(&found, 0)->general &&
                    kiln_supports(device, problem, &no_slow, found.best[0].instance) != KILN_OK;
  for (size_t i = 0; i < all; i++)
    if (!info_at(&found, i)->general && found.best[i].pass_count == 1)
      found.best[found.count++] = found.best[i];
  found.outranked = slow && found.count > 0;
  found.count = slow ? 0 : found.count;
  return found;
}

/* A loaded pack's specs may not be at hand when the entry is built, so Kiln's own go first. */
static ranking rank_models(const kiln_device *device, const problem_words *words) {
  kiln_problem *problem = words_parse(words);
  ranking found = rank_tuned(device, problem);
  kiln_problem_destroy(problem);
  size_t built_in = 0;
  for (size_t i = 0; i < found.count; i++)
    if (!info_at(&found, i)->pack)
      found.best[built_in++] = found.best[i];
  found.count = built_in > 0 ? built_in : found.count;
  return found;
}

/* Whether the text has the word between spaces, commas or an equals sign. */
static bool has_word(const char *text, const char *word) {
  for (const char *at = strstr(text, word); at; at = strstr(at + 1, word))
    if ((at == text || strchr(" ,=", at[-1])) && strchr(" ,", at[strlen(word)]))
      return true;
  return false;
}

static bool algorithm_has_type(const kiln_instance_info *model, kiln_type type) {
  for (size_t i = 0; kiln_instance_at(model->target, i); i++) {
    const kiln_instance_info *info = kiln_instance_describe(kiln_instance_at(model->target, i));
    if (strcmp(info->op, model->op) == 0 && strcmp(info->algorithm, model->algorithm) == 0 &&
        has_word(info->parameters, kiln_type_name(type)))
      return true;
  }
  return false;
}

/* Only the generator has the algorithm's rules. So this keeps to changes that they allow wherever
 * the key exists: nothing wider than the model's type or f32, and only integers that it knows. */
static bool can_set(const kiln_instance_info *model, const problem_word *wanted, kiln_type has) {
  char key[96];
  snprintf(key, sizeof key, "%s_type", wanted->key);
  const int bits = kiln_type_bits(wanted->type);
  return has_word(model->type_keys, key) &&
         (bits <= kiln_type_bits(has) || bits <= kiln_type_bits(KILN_F32)) &&
         (kiln_type_is_float(wanted->type) || algorithm_has_type(model, wanted->type));
}

static bool can_set_all(const search *from, const problem_words *near,
                        const kiln_instance_info *model) {
  for (int i = 0; i < near->count; i++)
    if (near->word[i].type != from->own.word[i].type &&
        !can_set(model, &from->own.word[i], near->word[i].type))
      return false;
  return true;
}

/* Each changed tensor counts. A model whose type is at least as wide has room for the real one. */
static int distance_of(const problem_words *own, const problem_words *near) {
  int distance = 0;
  for (int i = 0; i < own->count; i++) {
    const kiln_type wanted = own->word[i].type, has = near->word[i].type;
    const int gain = kiln_type_bits(has) - kiln_type_bits(wanted);
    const bool same_class = kiln_type_is_float(has) == kiln_type_is_float(wanted);
    distance += has == wanted ? 0 : 1000 + (gain < 0 ? 100 - gain : gain) + !same_class;
  }
  return distance;
}

static bool is_nearer(const neighbour *a, const neighbour *b) {
  if (a->models.count == 0 || b->models.count == 0)
    return a->models.count > 0;
  return a->settable != b->settable ? a->settable : a->distance < b->distance;
}

static void consider(search *in, const problem_words *words) {
  neighbour near = {.words = *words, .distance = distance_of(&in->own, words)};
  if (in->nearest.settable && near.distance >= in->nearest.distance)
    return;
  near.models = rank_models(in->device, words);
  size_t settable = 0;
  for (size_t i = 0; i < near.models.count && settable < MOST_ENTRIES; i++)
    if (can_set_all(in, words, info_at(&near.models, i)))
      near.models.best[settable++] = near.models.best[i];
  near.settable = settable > 0;
  near.models.count = near.settable ? settable : near.models.count;
  if (is_nearer(&near, &in->nearest)) {
    free(in->nearest.models.best);
    in->nearest = near;
  } else {
    free(near.models.best);
  }
}

/* Gives the type to one tensor, to all that share that tensor's type, and to all. */
static void consider_type(search *in, kiln_type type) {
  problem_words all = in->own;
  for (int i = 0; i < in->own.count; i++) {
    const kiln_type old = in->own.word[i].type;
    if (old == KILN_NO_TYPE || old == type)
      continue;
    problem_words some = in->own;
    all.word[i].type = some.word[i].type = type;
    consider(in, &some);
    for (int j = 0; j < some.count; j++)
      some.word[j].type = some.word[j].type == old ? type : some.word[j].type;
    consider(in, &some);
  }
  consider(in, &all);
}

/* Each changed tensor as `before` NAME `between` TYPE, with the type that `shown` gives it. */
static char *list_changes(const search *of, const problem_words *shown, const char *before,
                          const char *between) {
  char *text = NULL;
  size_t length = 0;
  FILE *list = or_exit(open_memstream(&text, &length));
  for (int i = 0; i < shown->count; i++)
    if (of->nearest.words.word[i].type != of->own.word[i].type)
      fprintf(list, "%s%s%s%s", ftell(list) > 0 ? ", " : before, shown->word[i].key, between,
              kiln_type_name(shown->word[i].type));
  fclose(list);
  return text;
}

/* The models were chosen without the function's inputs, and may refuse one that is unlike the
 * output. An instance that can store a misaligned output reads such inputs too. */
static const kiln_instance_info *lenient_model(const search *from) {
  if (from->odd_output < 0)
    return NULL;
  problem_words words = from->nearest.words;
  words.word[from->odd_output].misaligned = true;
  const ranking models = rank_models(from->device, &words);
  const kiln_instance_info *found = NULL;
  for (size_t i = 0; i < models.count && !found; i++)
    found = can_set_all(from, &words, info_at(&models, i)) ? info_at(&models, i) : NULL;
  free(models.best);
  return found;
}

/* Whether the registry has the model with the function already. That is its first parameter. */
static bool is_built(const kiln_instance_info *model, const char *function) {
  for (size_t i = 0; kiln_instance_at(model->target, i); i++) {
    const kiln_instance_info *info = kiln_instance_describe(kiln_instance_at(model->target, i));
    if (strcmp(info->function, function) == 0 && strcmp(info->op, model->op) == 0 &&
        strcmp(info->algorithm, model->algorithm) == 0 &&
        strcmp(strchrnul(info->parameters, ' '), strchrnul(model->parameters, ' ')) == 0)
      return true;
  }
  return false;
}

static void add_entries(const search *from, advice *to) {
  const ranking *ranked = &from->nearest.models;
  const kiln_instance_info *models[MOST_ENTRIES] = {info_at(ranked, 0), lenient_model(from)};
  if (!models[1] || models[1] == models[0]) {
    const bool close = ranked->count > 1 &&
                       ranked->best[1].estimate_us <= worth_trying * ranked->best[0].estimate_us;
    models[1] = close ? info_at(ranked, 1) : NULL;
  }
  char *types = list_changes(from, &from->own, ", ", "_type: ");
  for (int i = 0; i < MOST_ENTRIES && models[i]; i++)
    if (*types || !from->function || !is_built(models[i], from->function))
      to->entries[to->entry_count++] = format_text(
          "{like: %s%s%s%s, targets: %s}", models[i]->name, from->function ? ", fuse: " : "",
          from->function ? from->function : "", types, models[i]->target);
  free(types);
}

static advice advise_entries(const search *from) {
  char *types = list_changes(from, &from->own, "takes ", " as ");
  advice made = {.reason = format_text("no tuned instance for this problem %s%s%s%s", types,
                                       *types && from->function ? " and " : "",
                                       from->function ? "fuses " : "",
                                       from->function ? from->function : "")};
  add_entries(from, &made);
  if (made.entry_count == 0)
    made.remedy =
        format_text("those that fuse it refuse its inputs: give them the output's type and layout");
  free(types);
  return made;
}

/* The model's algorithm counts for most, then the problem's types, then the model's parameters. */
static int likeness(const search *from, const kiln_instance_info *info,
                    const kiln_instance_info *model) {
  int score = strcmp(info->algorithm, model->algorithm) == 0 ? 10000 : 0;
  for (int i = 0; i < from->own.count; i++)
    if (from->own.word[i].type != KILN_NO_TYPE)
      score += 100 * has_word(info->parameters, kiln_type_name(from->own.word[i].type));
  char *words = format_text("%s", model->parameters), *rest = NULL;
  for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
    score += has_word(info->parameters, word);
  free(words);
  return score;
}

/* The refusal that matters is that of the instance most like one that takes a nearby problem. */
static char *nearest_refusal(const search *from, const kiln_instance_info *model) {
  const kiln_instance *nearest = NULL;
  int best = -1;
  for (size_t i = 0; kiln_instance_at(model->target, i); i++) {
    const kiln_instance *instance = kiln_instance_at(model->target, i);
    const kiln_instance_info *info = kiln_instance_describe(instance);
    const bool related = !info->general && strcmp(info->op, model->op) == 0 &&
                         strcmp(info->function, model->function) == 0;
    const int score = related ? likeness(from, info, model) : -1;
    nearest = score > best ? instance : nearest;
    best = score > best ? score : best;
  }
  kiln_problem *problem = words_parse(&from->own);
  char *reason = kiln_supports(from->device, problem, NULL, nearest) == KILN_OK
                     ? NULL
                     : format_text("%s refuses it: %s", kiln_instance_describe(nearest)->name,
                                   kiln_last_error());
  kiln_problem_destroy(problem);
  return reason;
}

static advice advise_other_types(const search *from) {
  char *own = list_changes(from, &from->own, "", " as ");
  char *reason = nearest_refusal(from, info_at(&from->nearest.models, 0));
  const advice made = {
      .reason = reason ? reason : format_text("no tuned instance takes %s here", own),
      .remedy = list_changes(from, &from->nearest.words, "a tuned instance would take ", " as ")};
  free(own);
  return made;
}

/* Looks for the one tensor whose strides or alignment keep the tuned instances away. */
static advice advise_on_layout(const search *from) {
  advice made = {0};
  for (int i = 0; i < from->own.count && !made.reason; i++) {
    problem_words words = from->own;
    words.word[i].packed = words.word[i].type != KILN_NO_TYPE;
    const ranking models = rank_models(from->device, &words);
    if (models.count > 0) {
      const char *key = words.word[i].key;
      char *reason = nearest_refusal(from, info_at(&models, 0));
      made.reason = reason ? reason : format_text("no tuned instance takes %s's layout", key);
      made.remedy = format_text("store %s row-major, packed and aligned", key);
    }
    free(models.best);
  }
  return made;
}

/* Tuned instances fuse the function, but perhaps not on the tile that suits the problem. */
static advice advise_on_tile(const search *from, const ranking *fused) {
  advice made = {0};
  const ranking *models = &from->nearest.models;
  if (models->count == 0 || fused->best[0].estimate_us < noticeable * models->best[0].estimate_us)
    return made;
  if (is_built(info_at(models, 0), from->function))
    return made;
  made.reason = format_text("%s suits this problem better, but does not fuse %s",
                            info_at(models, 0)->name, from->function);
  add_entries(from, &made);
  return made;
}

/* Whether the input is aligned, of the output's type or f32, and contiguous where the output is. */
static bool is_like_output(const kiln_operand *input, const kiln_operand *output) {
  bool like = input->offset == 0 && (input->type == output->type || input->type == KILN_F32);
  for (int axis = 0; axis < output->rank; axis++) {
    const int own = axis - (output->rank - input->rank);
    if (output->strides[axis] == 1 && output->shape[axis] > 1)
      like &= own >= 0 && input->shape[own] > 1 && input->strides[own] == 1;
  }
  return like;
}

static int word_at(const problem_words *words, const char *key) {
  for (int i = 0; i < words->count; i++)
    if (strcmp(words->word[i].key, key) == 0 && words->word[i].type != KILN_NO_TYPE)
      return i;
  return -1;
}

static int find_odd_output(const kiln_problem_info *info, const problem_words *with,
                           const problem_words *without) {
  kiln_type shared = KILN_NO_TYPE;
  for (int i = 0; i < info->input_count; i++) {
    const kiln_operand *input = info->inputs[i];
    if (word_at(with, input->name) < 0 || word_at(without, input->name) >= 0)
      continue;
    if (!is_like_output(input, info->outputs[0]) ||
        (shared != KILN_NO_TYPE && input->type != shared))
      return word_at(without, info->outputs[0]->name);
    shared = input->type;
  }
  return -1;
}

/* The function stays where the op cannot do without one, or where its inputs alone bring in f64. */
static search begin_search(const kiln_device *device, const kiln_problem *problem) {
  const char *function = kiln_problem_describe(problem)->function;
  search made = {.device = device, .own = words_of(problem), .odd_output = -1};
  problem_words without = made.own;
  words_drop_function(&without, function);
  kiln_problem *plain = words_parse(&without);
  const kiln_problem_info *info = kiln_problem_describe(plain);
  if (plain && strcmp(info->function, function) != 0 &&
      !(info->compute == KILN_F32 && kiln_problem_describe(problem)->compute == KILN_F64)) {
    made.function = function;
    made.odd_output = find_odd_output(kiln_problem_describe(problem), &made.own, &without);
    made.own = without;
    consider(&made, &without);
  }
  kiln_problem_destroy(plain);
  return made;
}

static advice advise_on_refusal(search *in) {
  if (in->nearest.models.count > 0)
    return advise_entries(in);
  advice made = advise_on_layout(in);
  for (kiln_type type = 1; !made.reason && kiln_type_describe(type); type++)
    consider_type(in, type);
  if (in->nearest.models.count > 0)
    return in->nearest.settable ? advise_entries(in) : advise_other_types(in);
  made.reason = made.reason ? made.reason : format_text("no tuned instance takes it");
  return made;
}

advice advise(const kiln_device *device, const kiln_problem *problem) {
  const ranking fused = rank_tuned(device, problem);
  search near = begin_search(device, problem);
  advice made = fused.count > 0 ? advise_on_tile(&near, &fused) : advise_on_refusal(&near);
  if (fused.outranked) {
    free(made.reason);
    made.reason = format_text("the tuned instances that take it suit it so poorly that they lose");
  }
  free(near.own.text);
  free(near.nearest.models.best);
  free(fused.best);
  return made;
}

void advice_free(advice *gone) {
  free(gone->reason);
  free(gone->remedy);
  for (int i = 0; i < gone->entry_count; i++)
    free(gone->entries[i]);
}
