/* The loops around a micro-kernel. A block of b is packed into the second-level cache, and strips
 * of a, each in the first, pass over it. Meanwhile the next block of b is prefetched. */
#include "gemm/cpu/frame.h"

typedef struct worker {
  const cpu_args *args;
  micro_kernel micro;
  const implicit_gemm *implicit;
  epilogue_loop *epilogue;
  char *scratch;
  region at;
  int size; /* of an accumulator */
} worker;

/* Over so many calls of prefetch_some. What has no contiguous axis is left to the hardware. */
static prefetcher prefetcher_of(matrix_view block, int64_t calls) {
  const matrix_view of = block.column_stride == 1 ? block : transposed(block);
  const int64_t size = kiln_type_size(of.type), bytes = of.columns * size;
  const int64_t lines = of.rows * kiln_ceil_div(bytes, KILN_CACHE_LINE);
  return (prefetcher){.row = of.first,
                      .rows_left = of.column_stride == 1 ? of.rows : 0,
                      .row_bytes = bytes,
                      .stride_bytes = of.row_stride * size,
                      .lines = (int)kiln_min(kiln_ceil_div(lines, kiln_max(calls, 1)), 16)};
}

static matrix_view a_block(const worker *w, int64_t row, int64_t rows, int64_t k) {
  const gemm_data *data = &w->args->data;
  return operand_block(data, &w->at.batch, A, w->at.start[AXIS_M] + row,
                       kiln_min(rows, w->at.size[AXIS_M] - row), k,
                       kiln_min(w->args->block_k, data->k - k));
}

/* K by N. */
static matrix_view b_block(const worker *w, int64_t column, int64_t k) {
  const cpu_args *args = w->args;
  return transposed(operand_block(&args->data, &w->at.batch, B, w->at.start[AXIS_N] + column,
                                  kiln_min(args->block_n, w->at.size[AXIS_N] - column), k,
                                  kiln_min(args->block_k, args->data.k - k)));
}

static prefetcher next_b_block(const worker *w, int64_t column, int64_t k, int64_t calls) {
  const bool wraps = column + w->args->block_n >= w->at.size[AXIS_N];
  const int64_t next_k = wraps ? k + w->args->block_k : k;
  return next_k < w->args->data.k
             ? prefetcher_of(b_block(w, wraps ? 0 : column + w->args->block_n, next_k), calls)
             : (prefetcher){0};
}

static void pack(const worker *w, int role, int64_t outer, int64_t k, const matrix_view *block,
                 packing to) {
  const int64_t first = w->at.start[role] + outer;
  const int64_t count = role == A ? block->rows : block->columns,
                depth = role == A ? block->columns : block->rows;
  if (w->implicit || w->args->indirect[role])
    (w->implicit ? w->implicit->gather : KILN_FRAME(gemm_pack_indirect))(
        w->args, &w->at.batch, role, (kiln_span){first, first + count}, (kiln_span){k, k + depth},
        &to);
  else
    KILN_FRAME(gemm_pack)(&to, block);
}

static void multiply_block(const worker *w, int64_t column, int64_t k) {
  const cpu_args *args = w->args;
  const int64_t panel = w->micro.vectors * KILN_VECTOR_BYTES / w->size, height = w->micro.rows;
  const int64_t rows = w->at.size[AXIS_M], a_pitch = args->a_pitch, pitch = args->acc_pitch;
  const matrix_view b = b_block(w, column, k);
  const packing panels = {w->scratch + args->b_at, args->acc_type, panel, panel,
                          b.rows * panel + SKEW};
  pack(w, B, column, k, &b, panels);

  const int64_t calls = kiln_ceil_div(b.columns, panel) * kiln_ceil_div(b.rows, PREFETCH_STEPS);
  prefetcher next = next_b_block(w, column, k, calls * kiln_ceil_div(rows, height));
  const int64_t first = column / args->block_n * kiln_round_up(rows, height) * pitch;
  char *acc = w->scratch + args->acc_at + first * w->size;
  const bool accumulates = !starts_run(args, k), totals = ends_run(args, k),
             last = k + args->block_k >= args->data.k;
  for (int64_t row = 0; row < rows; row += height) {
    const matrix_view a = a_block(w, row, height, k);
    if (!args->packs_a && row + height < rows)
      next = prefetcher_of(a_block(w, row + height, height, k), calls);
    w->micro.multiply(&(strip){.a = args->packs_a ? w->scratch + row * a_pitch * w->size : a.first,
                               .b = panels.to,
                               .acc = acc + row * pitch * w->size,
                               .a_pitch = args->packs_a ? a_pitch : a.row_stride,
                               .panel_pitch = panels.panel_pitch,
                               .acc_pitch = pitch,
                               .rows = a.rows,
                               .columns = b.columns,
                               .depth = b.rows,
                               .accumulates = accumulates,
                               .next = &next});
    if (totals)
      add_run_to_totals(args, w->scratch, k, first + row * pitch, a.rows, b.columns);
    /* Rows are stored while they are still in the cache, and columns once they are whole. */
    const int64_t top = args->store_axis == AXIS_N ? row : 0;
    if (last && (args->store_axis == AXIS_N || row + height >= rows))
      KILN_FRAME(gemm_store)(args, w->implicit, w->epilogue,
                             &(region){w->at.batch,
                                       {w->at.start[AXIS_M] + top, w->at.start[AXIS_N] + column},
                                       {row + a.rows - top, b.columns}},
                             acc + top * pitch * w->size, pitch);
  }
}

void KILN_FRAME(gemm_run_packed)(const cpu_args *args, const kiln_team *team, char *scratch,
                                 micro_kernel micro, const implicit_gemm *implicit,
                                 epilogue_loop *epilogue) {
  worker w = {args, micro, implicit, epilogue, scratch, .size = kiln_type_size(args->acc_type)};
  const kiln_span mine = kiln_team_part(team, args->items);
  for (int64_t item = mine.begin; item < mine.end; item++) {
    w.at = region_at(args, item);
    /* With K = 0, one empty block clears the accumulators. */
    for (int64_t k = 0; k == 0 || k < args->data.k; k += args->block_k) {
      const matrix_view a = a_block(&w, 0, w.at.size[AXIS_M], k);
      if (args->packs_a)
        pack(&w, A, 0, k, &a, packed_rows(scratch, args->acc_type, args->a_pitch));
      for (int64_t column = 0; column < w.at.size[AXIS_N]; column += args->block_n)
        multiply_block(&w, column, k);
    }
  }
}
