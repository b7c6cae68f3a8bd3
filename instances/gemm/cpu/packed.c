/* The loops around a micro-kernel. A block of b is packed into the second-level cache, and strips
 * of a, each in the first, pass over it. Meanwhile the next block of b is fetched. */
#include "gemm/cpu/frame.h"

typedef struct worker {
  const cpu_args *args;
  micro_kernel micro;
  gatherer *gather;
  finisher *finish;
  char *scratch;
  region at;
  int size; /* of a sum */
} worker;

/* Over so many turns of look_ahead. Lines that are not contiguous are left to the hardware. */
static foresight foresee(lines of, int64_t turns) {
  const lines along = of.step == 1 ? of : turned(of);
  const int64_t size = kiln_type_size(of.type), bytes = along.length * size;
  const int64_t needed = along.count * kiln_ceil_div(bytes, KILN_CACHE_LINE);
  return (foresight){.line = along.first,
                     .lines_left = along.step == 1 ? along.count : 0,
                     .line_bytes = bytes,
                     .stride_bytes = along.stride * size,
                     .pace = (int)kiln_min(kiln_ceil_div(needed, kiln_max(turns, 1)), 16)};
}

static lines a_rows(const worker *w, int64_t row, int64_t count, int64_t k) {
  const gemm_data *data = &w->args->data;
  return factor_lines(data, &w->at.batch, A, w->at.start[AXIS_M] + row,
                      kiln_min(count, w->at.size[AXIS_M] - row), k,
                      kiln_min(w->args->depth, data->k - k));
}

/* Its lines run along N. */
static lines b_block(const worker *w, int64_t column, int64_t k) {
  const cpu_args *args = w->args;
  return turned(factor_lines(&args->data, &w->at.batch, B, w->at.start[AXIS_N] + column,
                             kiln_min(args->width, w->at.size[AXIS_N] - column), k,
                             kiln_min(args->depth, args->data.k - k)));
}

static foresight foresee_b(const worker *w, int64_t column, int64_t k, int64_t turns) {
  const bool wraps = column + w->args->width >= w->at.size[AXIS_N];
  const int64_t next_k = wraps ? k + w->args->depth : k;
  return next_k < w->args->data.k
             ? foresee(b_block(w, wraps ? 0 : column + w->args->width, next_k), turns)
             : (foresight){0};
}

static void pack(const worker *w, int role, int64_t outer, int64_t k, const lines *block,
                 const packing *to) {
  const int64_t first = w->at.start[role] + outer;
  const int64_t rows = role == A ? block->count : block->length,
                depth = role == A ? block->length : block->count;
  if (w->gather)
    w->gather(w->args, &w->at.batch, role, (kiln_span){first, first + rows},
              (kiln_span){k, k + depth}, to);
  else
    KILN_FRAME(gemm_pack)(to, block);
}

static void multiply_block(const worker *w, int64_t column, int64_t k) {
  const cpu_args *args = w->args;
  const int64_t panel = w->micro.vectors * KILN_VECTOR_BYTES / w->size, height = w->micro.rows;
  const int64_t rows = w->at.size[AXIS_M], a_pitch = args->depth + SKEW, pitch = args->width + SKEW;
  const lines b = b_block(w, column, k);
  const packing panels = {w->scratch + args->b_at, args->sum_type, panel, panel,
                          b.count * panel + SKEW};
  pack(w, B, column, k, &b, &panels);

  const int64_t turns = kiln_ceil_div(b.length, panel) * kiln_ceil_div(b.count, TURN);
  foresight next = foresee_b(w, column, k, turns * kiln_ceil_div(rows, height));
  char *sums = w->scratch + args->sums_at +
               column / args->width * kiln_round_up(rows, height) * pitch * w->size;
  for (int64_t row = 0; row < rows; row += height) {
    const lines a = a_rows(w, row, height, k);
    if (!args->packs_a && row + height < rows)
      next = foresee(a_rows(w, row + height, height, k), turns);
    w->micro.multiply(&(strip){.a = args->packs_a ? w->scratch + row * a_pitch * w->size : a.first,
                               .b = panels.to,
                               .sums = sums + row * pitch * w->size,
                               .a_pitch = args->packs_a ? a_pitch : a.stride,
                               .panel_pitch = panels.panel_pitch,
                               .sums_pitch = pitch,
                               .rows = a.count,
                               .columns = b.length,
                               .depth = b.count,
                               .adds = k > 0,
                               .next = &next});
    /* Rows are finished while they are still in the cache, and columns once they are whole. */
    const int64_t top = args->finish_axis == AXIS_N ? row : 0;
    if (k + args->depth >= args->data.k && (args->finish_axis == AXIS_N || row + height >= rows))
      KILN_FRAME(gemm_finish)(args, w->finish,
                              &(region){w->at.batch,
                                        {w->at.start[AXIS_M] + top, w->at.start[AXIS_N] + column},
                                        {row + a.count - top, b.length}},
                              sums + top * pitch * w->size, pitch);
  }
}

void KILN_FRAME(gemm_run_packed)(const cpu_args *args, const kiln_team *team, char *scratch,
                                 micro_kernel micro, gatherer *gather, finisher *finish) {
  worker w = {args, micro, gather, finish, scratch, .size = kiln_type_size(args->sum_type)};
  const int64_t a_pitch = args->depth + SKEW;
  const kiln_span mine = kiln_team_part(team, args->items);
  for (int64_t item = mine.begin; item < mine.end; item++) {
    w.at = region_at(args, item);
    /* With K = 0, one empty block clears the sums. */
    for (int64_t k = 0; k == 0 || k < args->data.k; k += args->depth) {
      const lines a = a_rows(&w, 0, w.at.size[AXIS_M], k);
      if (args->packs_a)
        pack(&w, A, 0, k, &a, &(packing){scratch, args->sum_type, a_pitch, a_pitch, a_pitch});
      for (int64_t column = 0; column < w.at.size[AXIS_N]; column += args->width)
        multiply_block(&w, column, k);
    }
  }
}
