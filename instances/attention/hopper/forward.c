/* Each step starts two products, q k^T of its own keys and P v of the step before, and then takes
 * its softmax. That goes on across work items, so the matrix cores never drain. */
#include "attention/gpu/merge.h"
#include "attention/gpu/softmax.h"
#include "attention/hopper/consumer.h"
#include "attention/hopper/producer.h"

static const design tiles = {.kernel = FORWARD_KERNEL,
                             .by = BY_QUERY,
                             .n = TILE_N,
                             .row_tensors = 1,
                             .rows_in_registers = REGISTERS,
                             .stages = {STAGES_K, STAGES_V}};

typedef struct consumer {
  pipelines pipes;
  int warp, item, steps_left, column;
  lane_rows rows;
  online_softmax softmax;
  held_rows q;
  /* The last step's weights, what they do to o, and whether o has anything in it yet. */
  kiln_vector p[TILE_N / MMA_K];
  float decay[ROWS], o[HEAD_V / 2];
  bool adds;
} consumer;

/* A block's first step has no step before it. The first of any later item ends the one before. */
typedef enum step_kind { FIRST_OF_BLOCK, FIRST_OF_ITEM, LATER } step_kind;

KILN_GLUE bool await_item(char *shared, consumer *c) {
  c->steps_left = await_work(&c->pipes, work_slot(shared, c->item));
  return c->steps_left > 0;
}

KILN_GLUE void start_values(char *shared, consumer *c) {
  apply_decay(c->o, c->decay);
  kiln_wgmma_fence_operands(c->o, HEAD_V / 2);
  kiln_pipeline_wait(&c->pipes.columns[1]);
  start_weighted(shared, tiles, &c->pipes, 1, c->p, c->o, c->adds);
  kiln_wgmma_commit();
}

KILN_GLUE void end_values(consumer *c) {
  KILN_WGMMA_WAIT(0);
  kiln_wgmma_fence_operands(c->o, HEAD_V / 2);
  release(&c->pipes.columns[1]);
}

KILN_GLUE void take_step(const attention_args *args, char *shared, consumer *c, step_kind kind) {
  const work *w = work_slot(shared, c->item);
  const online_softmax ended = c->softmax;
  float s[TILE_N / 2];
  if (kind != LATER)
    hold_rows(shared, tiles, &c->pipes, c->warp, &c->q);
  kiln_pipeline_wait(&c->pipes.columns[0]);
  take_turn(c->warp);
  start_scores(shared, tiles, &c->pipes, 0, c->warp, &c->q, s);
  kiln_wgmma_commit();
  if (kind != FIRST_OF_BLOCK)
    start_values(shared, c);
  pass_turn(c->warp);
  if (kind != LATER) {
    c->column = w->first.column;
    c->rows = lane_rows_at(args, BY_QUERY, w, top_of(c->warp));
    c->softmax = empty_softmax();
  }
  if (kind == FIRST_OF_BLOCK)
    KILN_WGMMA_WAIT(0);
  else
    KILN_WGMMA_WAIT(1);
  kiln_wgmma_fence_operands(s, TILE_N / 2);
  release(&c->pipes.columns[0]);
  if (--c->steps_left == 0 && !REGISTERS)
    release(&c->pipes.rows);
  to_logits(args, BY_QUERY, w, c->rows, (cursor){0, c->column}, s, NULL, TILE_N);
  const step_scales scales = update_maximum(args, &c->softmax, s, TILE_N);
  if (kind != FIRST_OF_BLOCK)
    order_before_wait(scales.decay[0] + scales.decay[1]);
  update_sum(&c->softmax, &scales, s, TILE_N);
  if (kind != FIRST_OF_BLOCK)
    end_values(c);
  round_weights(s, TILE_N, c->p);
  if (kind == FIRST_OF_ITEM)
    store_output(args, work_slot(shared, c->item - 1), top_of(c->warp), &ended, c->o);
  KILN_FOR (slot, ROWS)
    c->decay[slot] = kind == LATER ? scales.decay[slot] : 1;
  c->adds = kind == LATER;
  c->column += TILE_N;
}

KILN_GLUE void consume(const attention_args *args, char *shared, int warp) {
  consumer c = {.pipes = pipelines_in(shared, tiles), .warp = warp};
  if (!await_item(shared, &c))
    return;
  begin_turns(warp);
  take_step(args, shared, &c, FIRST_OF_BLOCK);
  KILN_NO_UNROLL
  for (;;) {
    KILN_NO_UNROLL
    while (c.steps_left > 0)
      take_step(args, shared, &c, LATER);
    c.item++;
    if (!await_item(shared, &c))
      break;
    take_step(args, shared, &c, FIRST_OF_ITEM);
  }
  start_values(shared, &c);
  end_values(&c);
  store_output(args, work_slot(shared, c.item - 1), top_of(warp), &c.softmax, c.o);
  end_turns(warp);
}

KILN_KERNEL(run, hopper_args) {
  KILN_DYNAMIC_SHARED(shared);
  prefetch_maps(KILN_TMA_MAPS(run), tiles);
  clear_unused_panels(&args->attention.form, shared);
  init_pipelines(shared, tiles);
  if (kiln_thread() < 32)
    prefetch_args(&args->attention);
  kiln_await_launch();
  kiln_admit_launch();
  const int warp = kiln_uniform_warp();
  if (warp >= CONSUMER_WARPS) {
    KILN_SETMAXNREG_DEC(PRODUCER_REGISTERS);
    if (warp == CONSUMER_WARPS)
      produce(args, KILN_TMA_MAPS(run), tiles, shared);
  } else {
    KILN_SETMAXNREG_INC(CONSUMER_REGISTERS);
    consume(&args->attention, shared, kiln_uniform_warp());
  }
}

KILN_KERNEL(reset, hopper_args) {
  kiln_admit_launch();
  kiln_await_launch();
  if (kiln_thread() == 0)
    args->attention.counters[FORWARD_KERNEL] = 0;
}
