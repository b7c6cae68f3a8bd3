#include "measure/timer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "check/values.h"

/* The pattern's length is no power of two, so that a tensor's rows differ. */
enum { MOST_SETS = 256, PATTERN_ELEMENTS = 61 * 256 };

static size_t lead_of(const kiln_operand *tensor) {
  return (size_t)(tensor->offset * kiln_type_size(tensor->type)) % KILN_ALIGNMENT;
}

/* From one copy of a tensor to the next. */
static size_t pitch_of(const kiln_operand *tensor) {
  const size_t bytes = lead_of(tensor) + (size_t)(tensor->span * kiln_type_size(tensor->type));
  return (bytes / KILN_ALIGNMENT + 1) * KILN_ALIGNMENT;
}

/* Uploads a short random pattern, and doubles it on the device. */
static outcome fill(kiln_device *device, char *block, size_t bytes, kiln_type type, uint64_t seed) {
  const size_t size = (size_t)kiln_type_size(type);
  const size_t count = bytes / size < PATTERN_ELEMENTS ? bytes / size : PATTERN_ELEMENTS;
  void *pattern = allocate(count, size);
  for (size_t i = 0; i < count; i++)
    write_random(type, DATA_RANDOM, pattern, (int64_t)i, mix(seed, i));
  const kiln_status status = kiln_upload(device, block, pattern, count * size);
  free(pattern);
  TRY_KILN(status);
  for (size_t done = count * size; done < bytes; done *= 2)
    TRY_KILN(
        kiln_duplicate(device, block + done, block, done < bytes - done ? done : bytes - done));
  return SUCCEEDED;
}

/* Inputs are numbered first, and then outputs. */
static const kiln_operand *tensor_at(const kiln_problem_info *info, int index) {
  return index < info->input_count ? info->inputs[index] : info->outputs[index - info->input_count];
}

static outcome add_copies(timer *to, const kiln_problem_info *info, int index, uint64_t seed) {
  const kiln_operand *tensor = tensor_at(info, index);
  const size_t pitch = pitch_of(tensor), bytes = pitch * (size_t)to->set_count;
  void **block = &to->blocks[to->block_count++];
  if (from_kiln(kiln_alloc(to->device, bytes, block)) != SUCCEEDED)
    return FAIL(FAILED, "%s: %s", tensor->name, last_failure());
  for (int set = 0; set < to->set_count; set++) {
    char *first = (char *)*block + pitch * (size_t)set + lead_of(tensor);
    for (int t = 0; t < info->input_count + info->output_count; t++) {
      if (t != index && tensor_at(info, t)->same_as != index)
        continue;
      if (t < info->input_count)
        to->sets[set].inputs[t] = first;
      else
        to->sets[set].outputs[t - info->input_count] = first;
    }
  }
  /* An output is written too, so that no timed run waits for its pages. */
  return index < info->input_count
             ? fill(to->device, *block, bytes, tensor->type, mix(seed, (uint64_t)index))
             : from_kiln(kiln_fill(to->device, *block, 0, bytes));
}

outcome timer_create(kiln_device *device, const kiln_problem *problem, uint64_t seed, timer *made) {
  const kiln_problem_info *info = kiln_problem_describe(problem);
  const int tensors = info->input_count + info->output_count;
  double set_bytes = 0;
  for (int t = 0; t < tensors; t++)
    set_bytes += tensor_at(info, t)->same_as < 0 ? (double)pitch_of(tensor_at(info, t)) : 0;
  const double cache = (double)kiln_device_describe(device)->cache_bytes;
  const int count = (int)fmax(1, fmin(ceil(3 * cache / set_bytes), MOST_SETS));
  *made = (timer){.device = device,
                  .set_count = count,
                  .sets = allocate(2 * (size_t)count, sizeof *made->sets),
                  .cached = count * set_bytes < cache / 2};
  for (int t = 0; t < tensors; t++)
    if (tensor_at(info, t)->same_as < 0)
      TRY(add_copies(made, info, t, seed));
  memcpy(made->sets + count, made->sets, (size_t)count * sizeof *made->sets);
  return SUCCEEDED;
}

void timer_destroy(timer *gone) {
  for (int i = 0; i < gone->block_count; i++)
    kiln_free(gone->device, gone->blocks[i]);
  kiln_free(gone->device, gone->workspace);
  free(gone->sets);
  *gone = (timer){0};
}

static outcome take_time(timer *with, const kiln_plan *plan, int runs, int samples,
                         double *microseconds) {
  const size_t bytes = kiln_plan_describe(plan)->workspace_bytes;
  if (bytes > with->workspace_bytes) {
    kiln_free(with->device, with->workspace);
    with->workspace = NULL;
    with->workspace_bytes = 0;
    TRY_KILN(kiln_alloc(with->device, bytes, &with->workspace));
    with->workspace_bytes = bytes;
  }
  /* The next timing starts with the sets that were used longest ago. One sample warms up. */
  const kiln_args *sets = with->sets + with->next_set;
  with->next_set = (with->next_set + runs * (samples + 1)) % with->set_count;
  return from_kiln(
      kiln_time(plan, sets, with->set_count, with->workspace, runs, samples, microseconds));
}

outcome timer_glance(timer *with, const kiln_plan *plan, double *microseconds) {
  return take_time(with, plan, 1, 1, microseconds);
}

outcome timer_measure(timer *with, const kiln_plan *plan, double glance_us, double budget_us,
                      double *microseconds) {
  enum { MOST_SAMPLES = 7, MOST_RUNS = 1024, SHORT_ROUND = 32 };
  /* A graph replays the same runs, so it must hold every set, unless they all stay in the cache:
   * then it need only hide its own launch. For long runs the cache matters too little to be worth
   * a whole round. On the CPU the samples take turns. */
  const double run_us = fmax(glance_us, 0.1);
  const bool long_runs = run_us > 1e3 || (run_us > budget_us && run_us > 100);
  const int round = long_runs || is_cpu(with->device) ? 1
                    : with->cached                    ? SHORT_ROUND
                                                      : with->set_count;
  const double wanted = fmin(budget_us / MOST_SAMPLES / run_us, MOST_RUNS);
  const int runs = (int)ceil(wanted / round) * round;
  const int samples = (int)fmin(ceil(budget_us / runs / run_us), MOST_SAMPLES) | 1;
  return take_time(with, plan, runs, samples, microseconds);
}
