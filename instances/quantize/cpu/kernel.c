/* Finds the blocks' largest magnitudes, settles their scales, and divides. Where blocks are short
 * runs, a thread takes a few through all three steps while they are in its cache. */
#include "kiln/kernel/cpu_convert.h"
#include "kiln/kernel/cpu_simd.h"
#include "quantize/scale.h"

enum { PIECE = 2048 };

typedef enum step { MEASURE, DIVIDE } step;

/* Each element is in a block of its own along this axis, as with a scale for each column. */
static void take_columns(const quantize_args *args, step kind, int64_t entry, compute_t *values,
                         int64_t count) {
  if (kind == MEASURE) {
    for (int64_t i = 0; i < count; i++)
      raise_entry(args, entry + i, magnitude_of(values[i]));
    return;
  }
  KILN_SIMD_FOR (i, count)
    values[i] = quotient(&args->form, values[i], scale_at(args, entry + i));
}

static void take_run(const quantize_args *args, step kind, int64_t entry, compute_t *values,
                     int64_t count, bool alone) {
  if (kind == DIVIDE) {
    const compute_t scale = scale_at(args, entry);
    KILN_SIMD_FOR (i, count)
      values[i] = quotient(&args->form, values[i], scale);
    return;
  }
  magnitude largest = 0, *own = (magnitude *)args->table + entry;
  for (int64_t i = 0; i < count; i++)
    largest = larger(largest, magnitude_of(values[i]));
  if (alone)
    *own = larger(*own, largest);
  else
    raise_entry(args, entry, largest);
}

/* With `alone`, no other thread has elements of these blocks. */
static void take_elements(const quantize_args *args, step kind, kiln_span elements, bool alone) {
  const quantize_form *form = &args->form;
  const quantize_axis *axis = &form->axis[0];
  _Alignas(KILN_CACHE_LINE) compute_t values[PIECE];
  for (int64_t first = elements.begin, count = 0; first < elements.end; first += count) {
    const place at = place_of(form, first);
    count = kiln_min(kiln_min(PIECE, elements.end - first), axis->size.size - at.along);
    kiln_read_run_at(values, COMPUTE, args->data[X], form->type[X], at.x, axis->strides[X], count);
    int64_t entry = entry_of(form, at, 0);
    if (axis->block.size == 1)
      take_columns(args, kind, entry, values, count);
    for (int64_t done = 0, end = axis->block.size - at.along % axis->block.size;
         axis->block.size > 1 && done < count; done = end, end += axis->block.size)
      take_run(args, kind, entry++, values + done, kiln_min(end, count) - done, alone);
    if (kind == DIVIDE)
      kiln_write_run_at(args->data[Y], form->type[Y], at.y, axis->strides[Y], values, COMPUTE,
                        count);
  }
}

static void clear_entries(const quantize_args *args, kiln_span entries) {
  for (int64_t i = entries.begin; i < entries.end; i++)
    ((magnitude *)args->table)[i] = 0;
}

static void settle_entries(const quantize_args *args, kiln_span entries) {
  for (int64_t i = entries.begin; i < entries.end; i++)
    finish_entry(args, i);
}

static int64_t first_element_of(const quantize_axis *axis, int64_t entry) {
  return entry / axis->blocks.size * axis->size.size + entry % axis->blocks.size * axis->block.size;
}

static void quantize_rows(const quantize_args *args, kiln_span own) {
  const quantize_axis *axis = &args->form.axis[0];
  const int64_t together = kiln_max(1, PIECE / axis->block.size);
  for (int64_t entry = own.begin; entry < own.end; entry += together) {
    const kiln_span entries = {entry, kiln_min(entry + together, own.end)},
                    elements = {first_element_of(axis, entries.begin),
                                first_element_of(axis, entries.end)};
    clear_entries(args, entries);
    take_elements(args, MEASURE, elements, true);
    settle_entries(args, entries);
    take_elements(args, DIVIDE, elements, true);
  }
}

KILN_CPU_KERNEL(run, quantize_args) {
  const kiln_span entries = kiln_team_part(team, args->form.blocks),
                  elements = kiln_team_part(team, args->form.elements);
  if (args->by_rows) {
    quantize_rows(args, entries);
    return;
  }
  clear_entries(args, entries);
  team->barrier();
  take_elements(args, MEASURE, elements, false);
  team->barrier();
  settle_entries(args, entries);
  team->barrier();
  take_elements(args, DIVIDE, elements, false);
}
