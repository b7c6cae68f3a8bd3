/* For any blocks. One pass finds their largest magnitudes, and a second reads x again and divides.
 * A general instance takes an element at a time, and any other takes chunks of eight. */
#include "quantize/gpu/chunks.h"

enum { WIDTH = GENERAL ? 1 : EIGHT, APART = KILN_THREADS * WIDTH, TILE = DEPTH * APART };

#define EACH_ENTRY(index, args)                                                                    \
  KILN_NO_UNROLL                                                                                   \
  for (int64_t index = (int64_t)kiln_block() * KILN_THREADS + kiln_thread();                       \
       (index) < (args)->form.blocks; (index) += (int64_t)kiln_blocks() * KILN_THREADS)

#define EACH_TILE(first, args)                                                                     \
  KILN_NO_UNROLL                                                                                   \
  for (int64_t first = (int64_t)kiln_block() * TILE; (first) < (args)->form.elements;              \
       (first) += (int64_t)kiln_blocks() * TILE)

/* A thread's elements of one tile. Past the end, it has the last ones again. */
typedef struct share {
  place at[DEPTH];
  chunk chunks[DEPTH];
  compute_t alone;
} share;

static inline kiln_index index_of(int64_t first, int i) {
  return (kiln_index)first + i * APART + kiln_thread() * WIDTH;
}

KILN_GLUE void load_share(const quantize_args *args, int64_t first, share *to) {
  const quantize_form *form = &args->form;
  KILN_FOR (i, DEPTH)
    to->at[i] = place_of(form, (kiln_index)kiln_min(index_of(first, i), form->elements - WIDTH));
  if (GENERAL)
    to->alone = (compute_t)kiln_load_f64(form->type[X], args->data[X], to->at[0].x);
  else
    KILN_FOR (i, DEPTH)
      to->chunks[i] = load_chunk(args, to->at[i].x, true);
}

static inline bool splits_chunks(const quantize_form *form) {
  return !GENERAL && form->axis[0].block.size % EIGHT != 0;
}

/* Lanes with the same entry pool their values first. */
KILN_GLUE void raise_together(const quantize_args *args, kiln_index entry, magnitude own) {
  bool leads = true;
  KILN_FOR (level, __builtin_ctz(KILN_WAVE)) {
    const kiln_index theirs = KILN_SHUFFLE_XOR(entry, 1 << level);
    const magnitude other = KILN_SHUFFLE_XOR(own, 1 << level);
    const bool upper = kiln_lane() >> level & 1,
               joins = theirs == entry && (kiln_lane() & ((1 << level) - 1)) == 0;
    own = joins ? larger(own, other) : own;
    leads = leads && !(joins && upper);
  }
  if (leads)
    raise_entry(args, entry, own);
}

KILN_KERNEL(clear, quantize_args) {
  kiln_admit_launch();
  kiln_await_launch();
  EACH_ENTRY(index, args)
  ((magnitude *)args->table)[index] = 0;
}

KILN_KERNEL(measure, quantize_args) {
  const quantize_form *form = &args->form;
  kiln_await_launch();
  EACH_TILE(first, args) {
    share own;
    load_share(args, first, &own);
    KILN_FOR (i, DEPTH) {
      if (!splits_chunks(form))
        raise_together(args, entry_of(form, own.at[i], 0),
                       GENERAL ? magnitude_of(own.alone) : largest_in(&own.chunks[i]));
      else
        KILN_FOR (e, EIGHT)
          raise_entry(args, entry_of(form, own.at[i], e),
                      magnitude_of(value_in(&own.chunks[i], e)));
    }
  }
}

KILN_KERNEL(settle, quantize_args) {
  kiln_admit_launch();
  kiln_await_launch();
  EACH_ENTRY(index, args)
  finish_entry(args, index);
}

KILN_GLUE void divide_and_store(const quantize_args *args, const share *own, int i) {
  const quantize_form *form = &args->form;
  const compute_t scale = scale_at(args, entry_of(form, own->at[i], 0));
  if (GENERAL) {
    kiln_store_element_apart(form->type[Y], args->data[Y], own->at[i].y,
                             kiln_encode_f64(form->type[Y], quotient(form, own->alone, scale)));
    return;
  }
  float results[EIGHT];
  if (splits_chunks(form))
    KILN_FOR (e, EIGHT)
      results[e] =
          value_in(&own->chunks[i], e) / (float)scale_at(args, entry_of(form, own->at[i], e));
  else
    divide_chunk(&own->chunks[i], (float)scale, 1 / (float)scale, results);
  kiln_store_eight(Y_TYPE, args->data[Y], own->at[i].y, results);
}

/* It goes backwards, since the cache still has the end of x. */
KILN_KERNEL(divide, quantize_args) {
  const int64_t last = (args->form.elements - 1) / TILE * TILE;
  kiln_await_launch();
  EACH_TILE(before_last, args) {
    share own;
    load_share(args, last - before_last, &own);
    KILN_FOR (i, DEPTH)
      if (index_of(last - before_last, i) < args->form.elements)
        divide_and_store(args, &own, i);
  }
}
