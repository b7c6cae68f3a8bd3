/* A thread's copies of one step into a stage, by cp.async. Neighbouring threads fill a line. */
#ifndef KILN_GEMM_AMPERE_COPIES_H
#define KILN_GEMM_AMPERE_COPIES_H

#include "gemm/ampere/stage.h"
#include "gemm/gpu/operand.h"
#include "kiln/kernel/cp_async.h"

/* The copies are numbered: a's, and then b's. */
enum { A_COPIES = TILE_M * TILE_K / (VECTOR * KILN_THREADS) };
enum { COPIES = A_COPIES + TILE_N * TILE_K / (VECTOR * KILN_THREADS) };

/* A step of a work tile's operands. */
typedef struct source {
  const gemm_operand *operands;
  const work_tile *work;
  bool gathers; /* a constant: a's rows are not evenly spaced, as b's always are */
  int thread;
  kiln_index k_tile;
  kiln_index terms; /* from the step's first to the work tile's last. The rest are zeros */
  uint32_t row_offsets[COPIES];
} source;

static inline int role_of(int copy) {
  return copy < A_COPIES ? A : B;
}

static inline int first_copy(int role) {
  return role == A ? 0 : A_COPIES;
}

/* Of a copy's first element, in the tile. Each is a constant away from the role's first. */
static inline kiln_tuple copy_coord(int copy, int thread) {
  const int role = role_of(copy), line_vectors = line_bytes(role) / 16;
  const int lines = KILN_THREADS / line_vectors, further = (copy - first_copy(role)) * lines;
  const int line = (int)kiln_div(thread, line_vectors);
  const int place = (int)kiln_mod(thread, line_vectors) * VECTOR;
  if (is_k_major(role))
    return KILN_TUPLE(line + further, place);
  const int panel = further / TILE_K + (lines > TILE_K ? (int)kiln_div(line, TILE_K) : 0);
  return KILN_TUPLE(panel * PANEL_ROWS + place, further % TILE_K + kiln_mod(line, TILE_K));
}

KILN_GLUE kiln_index row_of(const source *from, int copy) {
  const int role = role_of(copy);
  return from->work->tile[role] * outer_of(role) + copy_coord(copy, from->thread).at[OUTER];
}

static inline bool is_gathered(const source *from, int copy) {
  return from->gathers && role_of(copy) == A;
}

KILN_GLUE uint32_t offset_of_row(const gemm_operand *of, kiln_index row) {
  return offset_at_term(of, row, 0) - offset_at_term(of, 0, 0);
}

/* An offset is a row's part and a term's. The first is hidden from the compiler, which would
 * otherwise keep its factors, and multiply them at each step. */
KILN_GLUE void locate_rows(source *from) {
  KILN_FOR (copy, COPIES) {
    const gemm_operand *of = &from->operands[role_of(copy)];
    if (is_gathered(from, copy) || copy == first_copy(role_of(copy)))
      from->row_offsets[copy] = kiln_opaque(offset_of_row(of, row_of(from, copy)));
  }
}

/* Unlike kiln_cp_async's count of bytes, a predicate costs no instruction. */
static inline void copy_or_clear(void *to, const void *from, bool valid) {
  KILN_PTX("{ .reg .pred p; setp.eq.b32 p, %2, 0; "
           "cp.async.cg.shared.global.L2::128B [%0], [%1], 16, p; }" ::"r"(kiln_shared_address(to)),
           "l"(from), "r"((int)valid));
}

/* A row past the edge must not just repeat the last, since L2 serves one line to one SM at a time.
 */
KILN_GLUE void copy_one(const source *from, int copy, char *stage) {
  const int role = role_of(copy);
  const gemm_operand *of = &from->operands[role];
  const kiln_tuple first = copy_coord(first_copy(role), from->thread);
  const kiln_tuple at = copy_coord(copy, from->thread);
  const kiln_index k = from->k_tile * TILE_K + at.at[DEPTH];
  const kiln_index rows = (kiln_index)of->gemm->size[role] - row_of(from, first_copy(role));
  const bool valid = (at.at[OUTER] - first.at[OUTER] < rows) &
                     (at.at[DEPTH] - first.at[DEPTH] < from->terms - first.at[DEPTH]) &
                     of->locate(of->context, KILN_TUPLE(row_of(from, copy), k)).valid;
  const bool gathered = is_gathered(from, copy);
  const uint32_t common = gathered ? 0 : from->row_offsets[first_copy(role)];
  const uint32_t own =
      gathered ? from->row_offsets[copy] : (at.at[OUTER] - first.at[OUTER]) * offset_of_row(of, 1);
  const type_t *at_term = of->data + (int)(offset_at_term(of, 0, k) + common);
  __asm__("" : "+l"(at_term)); /* so that the copies of one term share it */
  copy_or_clear(stage + byte_of(role, (int)first.at[OUTER], (int)first.at[DEPTH]) +
                    (copy - first_copy(role)) * KILN_THREADS * 16,
                at_term + (int)own, valid);
}

#endif
