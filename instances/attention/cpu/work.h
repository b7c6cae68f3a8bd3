/* Hands out the work items, and finds their rows in the tensors. */
#ifndef KILN_ATTENTION_CPU_WORK_H
#define KILN_ATTENTION_CPU_WORK_H

#include "attention/cpu/args.h"
#include "attention/cpu/vectors.h"
#include "kiln/kernel/cpu_convert.h"

typedef struct work {
  const cpu_args *args;
  char *scratch;
  int batch, kv_head, part;
  sequence of;
  int64_t rows;
  compute_t *sums; /* the first part's */
} work;

typedef void work_step(const work *w);

static inline work work_at(const cpu_args *args, const kiln_team *team, int64_t item) {
  const int64_t stream = item / args->parts;
  const int batch = (int)(stream / args->form.kv_heads);
  const sequence of = sequence_at(&args->form, batch);
  const int64_t set = args->parts > 1 ? stream * args->parts : team->thread;
  return (work){.args = args,
                .scratch = args->scratch + team->thread * args->thread_bytes,
                .batch = batch,
                .kv_head = (int)(stream % args->form.kv_heads),
                .part = (int)(item % args->parts),
                .of = of,
                .rows = (int64_t)of.queries * args->form.group,
                .sums = (compute_t *)(args->scratch + args->sums_at + set * args->sums_bytes)};
}

static inline compute_t *sums_of(const work *w, int part) {
  return w->sums + part * (w->args->sums_bytes / (int64_t)sizeof(compute_t));
}

/* Once all parts of a key head are done, each calls `finish`, if there is one, for its share. */
static inline void take_items(const cpu_args *args, const kiln_team *team, work_step *take,
                              work_step *finish) {
  if (team->thread == 0)
    *args->counter = team->threads;
  team->barrier();
  for (int64_t item = team->thread; item < args->items;
       item = __atomic_fetch_add(args->counter, 1, __ATOMIC_RELAXED)) {
    const work w = work_at(args, team, item);
    take(&w);
    if (finish && args->parts == 1)
      finish(&w);
  }
  if (!finish || args->parts == 1)
    return;
  team->barrier();
  for (int64_t item = team->thread; item < args->items; item += team->threads) {
    const work w = work_at(args, team, item);
    finish(&w);
  }
}

typedef struct row {
  int head, token; /* the token is counted in its sequence */
} row;

/* The rows of a tile. */
typedef struct row_tile {
  int count;
  row at[MOST_ROWS];
} row_tile;

static inline void find_rows(const work *w, int64_t first, row_tile *tile) {
  const int group = w->args->form.group;
  tile->count = (int)kiln_min(w->args->m, w->rows - first);
  for (int i = 0, token = (int)(first / group), head = (int)(first % group); i < tile->count; i++) {
    tile->at[i] = (row){w->kv_head * group + head, token};
    token += ++head == group;
    head = head == group ? 0 : head;
  }
}

/* The keys that any of some rows sees, among `keys`. */
static inline range keys_of(const work *w, const row *rows, int count, range keys) {
  const range seen =
      seen_by(w->of.sees, (range){rows[0].token, rows[count - 1].token + 1}, keys.end);
  return (range){clamped(keys.begin, seen.begin, seen.end), seen.end};
}

static inline char *element_at(const attention_tensor *tensor, int64_t offset) {
  return (char *)tensor->data + offset * kiln_type_size(tensor->type);
}

static inline int64_t row_offset(const work *w, int role, row of) {
  return offset_of(&w->args->form.tensor[role], w->batch, of.head, w->of.query_start + of.token);
}

static inline int64_t key_offset(const work *w, int role, int key) {
  const location at = locate_key(&w->args->form, w->batch, w->of.key_start, key);
  return offset_of(&w->args->form.tensor[role], at.batch, w->kv_head, at.token);
}

static inline int padded_dim(const attention_form *form, int role) {
  return (int)kiln_round_up(dim_of(form, role), LANES);
}

/* Such a row needs no conversion, and is too short to be worth a call. */
static inline bool is_plain(const attention_tensor *tensor, int dim) {
  return tensor->type == COMPUTE && tensor->strides[DIM] == 1 && dim % LANES == 0;
}

static inline void copy_vectors(compute_t *to, const compute_t *from, int count) {
  KILN_NO_UNROLL
  for (int i = 0; i < count; i += LANES)
    __builtin_memcpy(to + i, from + i, sizeof(lanes));
}

/* It pads the row with zeros to whole vectors. */
KILN_GLUE void read_row(const attention_form *form, int role, int64_t offset, compute_t *to) {
  const attention_tensor *tensor = &form->tensor[role];
  const int dim = dim_of(form, role);
  if (dim % LANES)
    *(lanes *)(to + dim - dim % LANES) = (lanes){0};
  if (dim > 0 && is_plain(tensor, dim))
    copy_vectors(to, (const compute_t *)tensor->data + offset, dim);
  else if (dim > 0)
    kiln_read_run(to, COMPUTE, element_at(tensor, offset), tensor->type, tensor->strides[DIM], dim);
}

KILN_GLUE void write_row(const attention_form *form, int role, int64_t offset, compute_t *from,
                         compute_t factor) {
  const attention_tensor *tensor = &form->tensor[role];
  const int dim = dim_of(form, role);
  KILN_NO_UNROLL
  for (int d = 0; d < dim; d += LANES)
    *(lanes *)(from + d) *= factor;
  if (dim > 0 && is_plain(tensor, dim))
    copy_vectors((compute_t *)tensor->data + offset, from, dim);
  else if (dim > 0)
    kiln_write_run(element_at(tensor, offset), tensor->type, tensor->strides[DIM], from, COMPUTE,
                   dim);
}

/* Rows lie too far apart for the processor to foresee them. */
static inline void prefetch_row(const attention_form *form, int role, int64_t offset) {
  const attention_tensor *tensor = &form->tensor[role];
  const int64_t size = kiln_type_size(tensor->type), bytes = dim_of(form, role) * size;
  KILN_NO_UNROLL
  for (int64_t at = 0; at < bytes; at += KILN_CACHE_LINE)
    kiln_prefetch(tensor->data, offset * size + at);
  kiln_prefetch(tensor->data, offset * size + bytes - 1);
}

static inline matrix matrix_of(const work *w, int which) {
  return (matrix){(compute_t *)(w->scratch + w->args->matrix_at[which]), w->args->pitch[which]};
}

enum { ROWS_AHEAD = 8 };

/* A tile's rows, and then rows of zeros up to a multiple of `multiple`. */
static inline void read_rows(const work *w, const row_tile *tile, int role, int multiple,
                             matrix to) {
  const attention_form *form = &w->args->form;
  for (int i = 0; i < tile->count; i++) {
    if (i + ROWS_AHEAD < tile->count)
      prefetch_row(form, role, row_offset(w, role, tile->at[i + ROWS_AHEAD]));
    read_row(form, role, row_offset(w, role, tile->at[i]), from_corner(to, i, 0).data);
  }
  fill(from_corner(to, tile->count, 0), kiln_round_up(tile->count, multiple) - tile->count,
       padded_dim(form, role), 0);
}

#endif
