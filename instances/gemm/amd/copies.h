/* A thread's loads of one step, and their way into a stage. Eight lanes load each line of the
 * cache.
 *
 * Where an operand is not K-major, a thread loads the same place of several terms, and transposes
 * them in its registers. Those loads are a group. Otherwise each load is a group by itself. */
#ifndef KILN_GEMM_AMD_COPIES_H
#define KILN_GEMM_AMD_COPIES_H

#include "gemm/amd/stage.h"
#include "gemm/gpu/operand.h"
#include "kiln/kernel/buffer.h"

/* An op whose terms are costly to locate asks for smaller groups. */
#ifndef MOST_GROUP_LOADS
#define MOST_GROUP_LOADS VECTOR
#endif

enum {
  A_LOADS = A_ROWS * ROW_VECTORS / KILN_THREADS,
  B_LOADS = B_ROWS * ROW_VECTORS / KILN_THREADS
};

/* What is on its way to the stage: a's loads, and then b's. */
typedef struct held_loads {
  kiln_vector at[A_LOADS + B_LOADS];
} held_loads;

/* Which of an operand's terms are evenly spaced, and alike in being valid. */
typedef enum term_spacing { ALL_TERMS, EACH_GROUP, NO_TERMS } term_spacing;

/* A step of a work tile's operands. */
typedef struct source {
  const gemm_operand *operands;
  const work_tile *work;
  term_spacing spacing; /* a constant. With ALL_TERMS, only a buffer's start moves with K */
  int thread, wave;
  kiln_index k_tile;
  bool ragged; /* a constant: it may pass the end of K */
  bool exists; /* or else it is past the work tile's last, and loads only zeros */
} source;

static inline int loads_of(int role) {
  return role == A ? (int)A_LOADS : (int)B_LOADS;
}

static inline int group_loads(int role) {
  return is_k_major(role) ? 1 : (int)kiln_min(loads_of(role), MOST_GROUP_LOADS);
}

static inline int group_writes(int role) {
  return is_k_major(role) ? 1 : VECTOR;
}

static inline kiln_vector *held_group(held_loads *held, int role, int group) {
  return &held->at[(role == A ? 0 : A_LOADS) + group * group_loads(role)];
}

/* Of a group's first element, in the tile. A direct copy cannot permute where it writes, so it
 * permutes where it reads. */
static inline kiln_tuple group_coord(int role, int group, int thread) {
  const int index = group * KILN_THREADS + thread;
  const int line = (int)kiln_div(index, ROW_VECTORS), in_line = (int)kiln_mod(thread, ROW_VECTORS);
  if (is_k_major(role))
    return KILN_TUPLE(line, (in_line ^ (DIRECT ? phase_of(role, line) : 0)) * VECTOR);
  const int lines = TILE_K / group_loads(role);
  return KILN_TUPLE((kiln_div(line, lines) * ROW_VECTORS + in_line) * VECTOR,
                    kiln_mod(line, lines) * group_loads(role));
}

KILN_GLUE kiln_buffer buffer_of(const source *from, int role) {
  const gemm_operand *of = &from->operands[role];
  const uint32_t start =
      from->spacing == ALL_TERMS ? offset_at_term(of, 0, from->k_tile * TILE_K) : 0;
  return (kiln_buffer){of->data + start, from->exists ? KILN_BUFFER_BYTES : 0};
}

/* A row past the edge repeats the last, which needs no test. Its sums are never stored. An offset
 * is a row's part and a term's, so that the first is worked out once, and loads share the second.
 */
KILN_GLUE uint32_t offset_of(const source *from, int role, int group, int load) {
  const gemm_operand *of = &from->operands[role];
  const kiln_tuple at = group_coord(role, group, from->thread);
  const kiln_index first = from->work->tile[role] * outer_of(role);
  const kiln_index end = kiln_min(first + outer_of(role), (kiln_index)of->gemm->size[role]);
  const kiln_index row =
      kiln_min(first + at.at[OUTER], (end - 1) & (is_k_major(role) ? -1 : -VECTOR));
  const int further = from->spacing == EACH_GROUP ? load : 0;
  const kiln_index in_step = at.at[DEPTH] + load - further, k = from->k_tile * TILE_K + in_step;
  const uint32_t origin = offset_at_term(of, 0, 0);
  const uint32_t offset = offset_at_term(of, row, 0) - origin +
                          offset_at_term(of, 0, from->spacing == ALL_TERMS ? in_step : k) +
                          further * (offset_at_term(of, 0, 1) - origin);
  const bool inside = !from->ragged | (k < (kiln_index)of->gemm->k);
  const bool valid = inside & of->locate(of->context, KILN_TUPLE(row, k)).valid;
  return kiln_buffer_offset(offset * SIZE, valid);
}

KILN_GLUE void load_one(const source *from, int role, int group, int load, held_loads *held) {
  held_group(held, role, group)[load] =
      kiln_buffer_load(buffer_of(from, role), offset_of(from, role, group, load), 16);
}

KILN_GLUE void write_one(held_loads *held, int role, int group, int write, char *stage) {
  const kiln_vector *loaded = held_group(held, role, group);
  const kiln_tuple at = group_coord(role, group, kiln_thread());
  const int first = byte_of(role, (int)at.at[OUTER], (int)at.at[DEPTH]);
  if (is_k_major(role)) {
    kiln_vector_store(stage + first, 16, *loaded);
    return;
  }
  const kiln_vector terms = kiln_vector_column(loaded, 1, group_loads(role), SIZE, write);
  kiln_vector_store(stage + (first ^ phase_of(role, write) * 16) + write * ROW_BYTES,
                    group_loads(role) * SIZE, terms);
}

KILN_GLUE void copy_one(const source *from, int role, int group, char *stage) {
  const int first_row = (group * KILN_THREADS + from->wave * KILN_WAVE) / ROW_VECTORS;
  kiln_buffer_copy(stage + ((role == A ? 0 : A_ROWS) + first_row) * ROW_BYTES,
                   buffer_of(from, role), offset_of(from, role, group, 0));
}

#endif
