/* A wave's two kinds of product: its rows with a step's columns, and weights with those columns. */
#ifndef KILN_ATTENTION_MATRIX_PRODUCTS_H
#define KILN_ATTENTION_MATRIX_PRODUCTS_H

#include "attention/matrix/stream.h"
#include "kiln/kernel/reduce.h"

/* A wave has `groups` of 16 rows, and `n` of a step's columns. Arrays have room for the most that
 * any of an instance's kernels needs. */
enum {
  MOST_GROUPS = LARGER_OF(TILE_M, KEY_TILE_M) / (KILN_MMA_SIDE * WAVES_M),
  SCORES = KILN_B2B_COUNT(LARGER_OF(TILE_N, KEY_TILE_N) / WAVES_N),
  MOST_WIDTH = LARGER_OF(HEAD_K, HEAD_V)
};

typedef float wave_scores[MOST_GROUPS][SCORES];
typedef float wave_sums[MOST_GROUPS][KILN_B2B_COUNT(MOST_WIDTH)];
typedef kiln_mma_fragment row_fragments[MOST_GROUPS][MOST_WIDTH / MMA_K];

static inline int groups_of(design of) {
  return of.m / (KILN_MMA_SIDE * WAVES_M);
}

static inline int top_of(design of, int group) {
  return ((int)kiln_div(kiln_wave(), WAVES_N) * groups_of(of) + group) * KILN_MMA_SIDE;
}

static inline int first_column(design of) {
  return (int)kiln_mod(kiln_wave(), WAVES_N) * (of.n / WAVES_N);
}

KILN_GLUE const type_t *row_data(const attention_form *form, design of, int which, const work *w,
                                 row own) {
  const attention_tensor *tensor = &form->tensor[row_role(of.by, which)];
  return (const type_t *)tensor->data + (own.has_data ? row_offset(tensor, w, own) : 0);
}

/* Straight from global memory: each lane reads the runs that its fragments have. */
KILN_GLUE void load_fragments(const attention_args *args, design of, int which, const work *w,
                              row_fragments to) {
  enum { LONG = KILN_B2B_TRANSPOSED ? VECTOR : 2, ELEMENTS = sizeof(kiln_mma_fragment) / SIZE };
  KILN_FOR (group, groups_of(of)) {
    KILN_FOR (slot, ROWS) {
      const row own = row_in(args, of.by, w, top_of(of, group), slot);
      const type_t *from = row_data(&args->form, of, which, w, own);
      const int dim = own.has_data ? dim_of(&args->form, K + which) : 0;
      KILN_FOR (k, width_of(which) / MMA_K) {
        KILN_FOR (run, ELEMENTS / LONG) {
          const int i = run * LONG,
                    column = k * MMA_K + kiln_mma_fragment_coord(TYPE, kiln_lane(), i).k;
          if (kiln_b2b_slot(i) != slot)
            continue;
          const kiln_vector got =
              column < dim ? kiln_vector_load(from + column, LONG * SIZE) : (kiln_vector){0};
          KILN_FOR (word, LONG / 2)
            to[group][k].part[i / VECTOR][i % VECTOR / 2 + word] = got[word];
        }
      }
    }
  }
}

KILN_GLUE void copy_rows(const attention_args *args, design of, int which, const work *w,
                         char *shared) {
  const copy_plan plan = copy_of(which, of.m, false);
  const copy_start first = start_of_copy(plan);
  KILN_NO_UNROLL
  for (int line = first.row; line < of.m; line += KILN_THREADS / plan.lanes) {
    const row own = row_at(args, of.by, w, line);
    const type_t *from = row_data(&args->form, of, which, w, own);
    KILN_FOR (j, plan.vectors) {
      const int column = first.column + columns_to(plan, j);
      if (column < width_of(which))
        kiln_cp_async(shared + rows_at(of, which) +
                          kiln_shared_byte(plain_tile(which, of.m), SIZE, line, column),
                      from + column, 16, own.has_data && column < dim_of(&args->form, K + which));
    }
  }
}

/* Starts an item's loads. Rows in shared memory arrive with the first stage. */
KILN_GLUE void begin_item(const attention_args *args, design of, const work *w, char *shared,
                          row_fragments rows[2], stream *from) {
  if (kiln_thread() == 0)
    *kept_work(shared) = *w;
  KILN_FOR (which, of.row_tensors)
    if (!of.rows_in_registers)
      copy_rows(args, of, which, w, shared);
  open_stream(args, of, w, shared, from);
  KILN_FOR (which, of.row_tensors)
    if (of.rows_in_registers)
      load_fragments(args, of, which, w, rows[which]);
}

/* The columns that any of a wave's rows sees, and those that all see. It skips the steps outside
 * the first, and masks none inside the second. */
typedef struct wave_view {
  range outer, inner;
} wave_view;

static inline wave_view join_views(wave_view a, wave_view b) {
  return (wave_view){{least_of(a.outer.begin, b.outer.begin), most_of(a.outer.end, b.outer.end)},
                     overlap_of(a.inner, b.inner)};
}

KILN_GLUE wave_view view_of_wave(const attention_args *args, design of, const work *w) {
  const range none = {2 * ATTENTION_MOST, 0};
  wave_view all = {none, {0, 2 * ATTENTION_MOST}};
  KILN_FOR (group, groups_of(of)) {
    const row own = row_at(args, of.by, w, top_of(of, group) + kiln_lane() % KILN_MMA_SIDE);
    const range its = visible_to(w, own);
    all = join_views(all, (wave_view){own.has_data ? its : none, its});
  }
  all.inner = inner_unless_scaled(args, all.inner);
  return KILN_WAVE_REDUCE(join_views, all, KILN_MMA_SIDE);
}

/* RDNA's compiler would load so far ahead that it runs out of registers. This ends the MMAs into
 * `acc` before any later load. */
static inline void limit_loads(float *acc) {
#if defined(__AMDGPU__)
  if (KILN_WAVE == 32) {
    __asm__ volatile("" ::"v"(*acc));
    __builtin_amdgcn_sched_barrier(0);
  }
#else
  (void)acc;
#endif
}

/* `stage` counts bytes from the start of shared memory. */
KILN_GLUE void multiply_scores(design of, int which, const char *shared, int stage,
                               row_fragments rows, wave_scores s) {
  const int own_rows =
      (int)kiln_opaque((uint32_t)(rows_at(of, which) + plain_bytes(which, top_of(of, 0))));
  const int columns = stage + plain_at(of, which) + plain_bytes(which, first_column(of));
  KILN_FOR (group, groups_of(of))
    KILN_FOR (i, KILN_B2B_COUNT(of.n / WAVES_N))
      s[group][i] = 0;
  KILN_FOR (k, width_of(which) / MMA_K) {
    kiln_mma_fragment a[MOST_GROUPS];
    KILN_FOR (group, groups_of(of))
      a[group] = of.rows_in_registers
                     ? rows[group][k]
                     : kiln_b2b_load(TYPE, shared, own_rows, plain_tile(which, of.m), false,
                                     group * KILN_MMA_SIDE, k * MMA_K);
    KILN_FOR (j, of.n / WAVES_N / KILN_MMA_SIDE) {
      const kiln_mma_fragment b = kiln_b2b_load(TYPE, shared, columns, plain_tile(which, of.n),
                                                true, j * KILN_MMA_SIDE, k * MMA_K);
      KILN_FOR (group, groups_of(of))
        kiln_b2b_mma(TYPE, &a[group], &b, s[group] + j * KILN_MMA_LANE_ACCUMULATORS);
    }
    if (k % 2)
      limit_loads(s[0]);
  }
}

KILN_GLUE void add_weighted(design of, int which, const char *shared, int stage,
                            wave_scores weights, wave_sums acc) {
  const int columns = stage + transposed_at(of, which) + copy_bytes(which, first_column(of));
  KILN_FOR (k, of.n / WAVES_N / MMA_K) {
    kiln_mma_fragment a[MOST_GROUPS];
    KILN_FOR (group, groups_of(of))
      a[group] = kiln_b2b_fragment(TYPE, weights[group] + k * KILN_B2B_FRAGMENT);
    KILN_FOR (d, width_of(which) / KILN_MMA_SIDE) {
      if (d % 2 == 0 && d > 1)
        limit_loads(acc[0] + (d - 2) * KILN_MMA_LANE_ACCUMULATORS);
      const kiln_mma_fragment b =
          kiln_b2b_load(TYPE, shared, columns, transposed_tile(which, of.n / WAVES_N), true,
                        d * KILN_MMA_SIDE, k * MMA_K);
      KILN_FOR (group, groups_of(of))
        kiln_b2b_mma(TYPE, &a[group], &b, acc[group] + d * KILN_MMA_LANE_ACCUMULATORS);
    }
  }
}

#endif
