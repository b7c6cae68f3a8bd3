/* The general kernel of both `gemm` and `grouped_gemm`. */
#include "gemm/general/mainloop.h"
#include "gemm/gpu/group_scheduler.h"
#include "gemm/gpu/scaled_args.h"

typedef struct product {
  const scaled_args *args;
  work_tile work;
  int grouped; /* the axis */
} product;

static inline kiln_place locate(const void *untyped, int role, kiln_index row, kiln_index column) {
  const product *of = untyped;
  const gemm_data *data = &of->args->gemm.data;
  row += first_along(&of->work, of->grouped, AXIS_M);
  column += first_along(&of->work, of->grouped, AXIS_N);
  return (kiln_place){offset_at(&data->tensor[role], &of->work.batch, row, column),
                      of->grouped == NO_AXIS || of->grouped == BY_TERMS ||
                          (of->grouped == AXIS_M ? row : column) < of->work.end};
}

KILN_GLUE double value_at(const product *of, int role, kiln_index outer, kiln_index k) {
  const scaled_args *args = of->args;
  const gemm_data *data = &args->gemm.data;
  const gemm_scaling *by = &args->scaling[role];
  const gemm_batch *batch = &of->work.batch;
  if (outer >= end_along(data, &of->work, of->grouped, role) ||
      k >= end_along(data, &of->work, of->grouped, BY_TERMS))
    return 0;
  const kiln_index row = GROUPED ? source_row(&args->groups, role, outer) : outer;
  if (row < 0)
    return 0;
  double value = 0;
  /* The stored element, its zero and its scale share the code that converts any type. */
  KILN_NO_UNROLL
  for (int part = 0; part < 3; part++) {
    const gemm_tensor *from = part == 0 ? &data->tensor[role] : part == 1 ? &by->zero : &by->scale;
    if (!from->data)
      continue;
    const double loaded = kiln_load_f64(from->type, from->data,
                                        part == 0 ? offset_at(from, batch, row, k)
                                                  : scale_offset(by, from, batch, row, k));
    value = part == 0 ? loaded : part == 1 ? value - loaded : value * loaded;
  }
  return value;
}

/* Each element is scaled in f64 on its way to shared memory. */
KILN_GLUE void scaled_mainloop(const product *of, double acc[ACCUMULATORS]) {
  const gemm_data *data = &of->args->gemm.data;
  slot *tiles = shared_tiles();
  const bool scaled = is_scaled(&of->args->scaling[A]) || is_scaled(&of->args->scaling[B]);
  const bool in_f32 = multiplies_in_f32(data) && (!scaled || data->compute == KILN_F32);
  KILN_NO_UNROLL
  for (kiln_index k = first_along(&of->work, of->grouped, BY_TERMS);
       k < end_along(data, &of->work, of->grouped, BY_TERMS); k += TILE_K) {
    KILN_FOR (role, 2) {
      const kiln_index top = first_along(&of->work, of->grouped, role) + of->work.tile[role] * TILE;
      KILN_NO_UNROLL
      for (int i = 0; i < LOADS; i++) {
        const kiln_tuple at = load_coord(&data->tensor[role], i);
        const double value = value_at(of, role, top + at.at[OUTER], k + at.at[DEPTH]);
        tiles[(role * TILE_K + at.at[DEPTH]) * PITCH + at.at[OUTER]] =
            in_f32 ? (slot){.f32 = (float)value} : (slot){.f64 = value};
      }
    }
    kiln_sync();
    multiply(tiles + kiln_thread() / THREADS_SIDE,
             tiles + TILE_K * PITCH + kiln_thread() % THREADS_SIDE, in_f32, acc);
    kiln_sync();
  }
}

KILN_KERNEL(run, scaled_args) {
  product in = {.args = args, .grouped = GROUPED ? args->groups.axis : NO_AXIS};
  group_window window = {0};
  KILN_NO_UNROLL
  for (kiln_index index = kiln_block();
       find_work_tile(&args->gemm, &args->groups, in.grouped, TILE, &window, index, &in.work);
       index += kiln_blocks()) {
    double acc[ACCUMULATORS] = {0};
    if (GROUPED || is_scaled(&args->scaling[A]) || is_scaled(&args->scaling[B]))
      scaled_mainloop(&in, acc);
    else
      mainloop(&args->gemm, locate, &in, &in.work, acc);
    store_tile(&args->gemm.data, locate, &in, &in.work, acc);
  }
}
