/* The arithmetic of a block's scale, in an instance's `compute` type, for GPUs and the CPU. */
#ifndef KILN_QUANTIZE_SCALE_H
#define KILN_QUANTIZE_SCALE_H

#include "kiln/kernel/convert.h"
#include "quantize/op/form.h"

/* The bits of a number without its sign. They order as magnitudes do, with NaN above all. */
typedef __typeof__(_Generic((compute_t)0, float: (uint32_t)0, double: (uint64_t)0)) magnitude;

static inline magnitude magnitude_of(compute_t value) {
  return KILN_BIT_CAST(magnitude, compute_t, value) & (magnitude)-1 >> 1;
}

static inline magnitude larger(magnitude a, magnitude b) {
  return a > b ? a : b;
}

/* A general instance works in f64, and still gives the bits that f32 would. */
static inline compute_t quotient(const quantize_form *form, compute_t a, compute_t b) {
  return form->compute == KILN_F32 ? (float)(a / b) : a / b;
}

static inline uint64_t encode_scale(kiln_type type, compute_t scale) {
  if (type == KILN_E8M0) {
    /* The power of two above it, so that no element saturates. */
    const uint64_t nearest = KILN_TYPED(kiln_encode, compute_t)(KILN_E8M0, scale);
    return nearest + (nearest < 254 && kiln_decode_f32(KILN_E8M0, nearest) < scale);
  }
  KILN_WITH_FLOAT (known, type)
    return KILN_TYPED(kiln_encode, compute_t)(known, scale);
  __builtin_unreachable();
}

static inline compute_t decode_scale(kiln_type type, uint64_t bits) {
  KILN_WITH_FLOAT (known, type)
    return KILN_TYPED(kiln_decode, compute_t)(known, bits);
  return kiln_decode_f32(KILN_E8M0, bits);
}

/* Gives a block's scale as its type holds it. With `stores`, it also writes it at `offset`. */
static inline compute_t settle_scale(const quantize_args *args, magnitude largest, int64_t offset,
                                     bool stores) {
  const kiln_type type = args->form.type[SCALE];
  const compute_t exact = quotient(&args->form, KILN_BIT_CAST(compute_t, magnitude, largest),
                                   (compute_t)args->form.largest);
  const compute_t rounded = decode_scale(type, encode_scale(type, exact));
  const compute_t scale = exact == 0 || rounded == 0 ? 1 : rounded;
  if (stores)
    kiln_store_bits(args->data[SCALE], kiln_type_size(type), offset, encode_scale(type, scale));
  return scale;
}

/* Turns an entry of the table from a magnitude into a scale. */
static inline void finish_entry(const quantize_args *args, int64_t index) {
  const quantize_form *form = &args->form;
  magnitude *entry = (magnitude *)args->table + index;
  int64_t offset = 0;
  KILN_NO_UNROLL
  for (int i = 0; i < form->rank; i++) {
    kiln_index at = (kiln_index)index;
    index = kiln_divmod(&at, form->axis[i].blocks);
    offset += at * form->axis[i].strides[SCALE];
  }
  *entry = magnitude_of(settle_scale(args, *entry, offset, true));
}

/* Most calls find a larger value there already. */
static inline void raise_entry(const quantize_args *args, int64_t index, magnitude value) {
  magnitude *entry = (magnitude *)args->table + index;
  if (value > __atomic_load_n(entry, __ATOMIC_RELAXED))
    __atomic_fetch_max(entry, value, __ATOMIC_RELAXED);
}

static inline compute_t scale_at(const quantize_args *args, int64_t index) {
  return KILN_BIT_CAST(compute_t, magnitude, ((const magnitude *)args->table)[index]);
}

/* An element, by its number in the order of the form's axes. */
typedef struct place {
  int64_t x, y;          /* offsets */
  kiln_index along;      /* the first axis */
  kiln_index line_entry; /* that of its line's first block */
} place;

static inline place place_of(const quantize_form *form, kiln_index index) {
  place found = {.along = index};
  index = kiln_divmod(&found.along, form->axis[0].size);
  found.x = found.along * form->axis[0].strides[X],
  found.y = found.along * form->axis[0].strides[Y];
  kiln_index entries = (kiln_index)form->axis[0].blocks.size;
  KILN_NO_UNROLL
  for (int i = 1; i < form->rank; i++) {
    const quantize_axis *axis = &form->axis[i];
    kiln_index at = index;
    index = kiln_divmod(&at, axis->size);
    found.x += at * axis->strides[X], found.y += at * axis->strides[Y];
    found.line_entry += kiln_divide(at, axis->block) * entries;
    entries *= (kiln_index)axis->blocks.size;
  }
  return found;
}

/* Of the element that lies `ahead` further along the first axis. */
static inline kiln_index entry_of(const quantize_form *form, place at, kiln_index ahead) {
  return at.line_entry + kiln_divide(at.along + ahead, form->axis[0].block);
}

#endif
