#include "attention/cpu/planning.h"

static int64_t most_rows(const attention_form *form) {
  return (int64_t)form->max_queries * form->group;
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const attention_form *form = request->form;
  const kiln_params *p = request->params;
  if (p->compute == KILN_F64)
    return p->general || computes_in(form, p->compute, why);
  KILN_REQUIRE(form->max_keys / p->tile.n < MOST_ADDS / 2 &&
                   (!form->backward || most_rows(form) / p->tile.m < MOST_ADDS / 2),
               "its sequences are too long for sums in f32");
  return computes_in(form, p->compute, why);
}

static double serial_us(const kiln_request *request, int m) {
  const attention_form *form = request->form;
  const kiln_params *p = request->params;
  const kiln_machine *machine = request->machine;
  const double lanes = request->lanes * 4.0 / kiln_type_size(p->compute),
               both = form->dim + form->value_dim;
  const double rows = fmax(1, (double)typical_sequence(form).queries * form->group),
               tile = fmin(rows, m);
  /* A lone vector of rows leaves half of the multipliers idle. */
  const double padding = fmax(1.6 * lanes, ceil(tile / lanes) * lanes) / tile;
  const double products = (form->backward ? 2 * both + form->dim : both) / 2;
  const double each =
      (products + 8 + 10 * (form->softcap > 0)) * padding / lanes + 1.5 * has(form, MASK);
  const double copies = 3 * both / lanes + 60;
  const double cycles = scores_of(form) * (each + copies / tile) +
                        (double)query_slots(form) * form->heads * copies * (2 + 2 * form->backward);
  const double bytes = (1 + form->backward) * (query_bytes(form) + key_bytes(form));
  return 0.3 + cycles * machine->wave / machine->instructions_per_us +
         0.5 * bytes * machine->units / machine->bytes_per_us;
}

static void size_matrices(const attention_form *form, int lanes, int panel, cpu_design *design) {
  const int64_t m = design->m, n = design->n, dim = kiln_round_up(form->dim, lanes),
                value_dim = kiln_round_up(form->value_dim, lanes), wider = kiln_max(dim, value_dim);
  const int64_t shapes[MATRICES][2] = {
      [QUERIES] = {m, wider},
      [QUERIES_T] = {dim, m},
      [KEYS] = {n, dim},
      [VALUES] = {n, value_dim},
      [SCORES] = {n + ABREAST, form->backward ? m : kiln_min(m, panel)},
      [RESULTS_T] = {form->backward ? dim : value_dim, m},
      [DOUT] = {m, value_dim},
      [DOUT_T] = {value_dim, m},
      [SCORE_GRADIENTS] = {n + ABREAST, m}};
  for (int i = 0; i < (form->backward ? MATRICES : DOUT); i++)
    design->lines[i] = shapes[i][0], design->columns[i] = shapes[i][1];
  design->sums_lines = form->backward ? form->max_keys : 0;
  design->sums_columns = dim + value_dim;
}

static cpu_design design_of(const kiln_request *request) {
  const attention_form *form = request->form;
  const kiln_params *p = request->params;
  const int size = kiln_type_size(p->compute), lanes = request->lanes * 4 / size,
            panel = lanes * MICRO_VECTORS_FOR(request->lanes * 4);
  const int64_t rows = kiln_max(most_rows(form), 1);
  const int threads = kiln_cpu_threads(request->machine, serial_us(request, p->tile.m));
  /* Each part of a backward pass costs a set of sums. */
  const int parts = parts_for(form, threads, form->backward ? 2 : 8, kiln_ceil_div(rows, panel));
  const int64_t tiles =
      kiln_max(kiln_ceil_div(rows, p->tile.m), form->backward ? parts : least_of(parts, threads));
  const int64_t m =
      kiln_min(kiln_round_up(kiln_ceil_div(rows, tiles), panel), kiln_round_up(rows, lanes));
  cpu_design design = {.m = (int)m,
                       .n = clamped(form->max_keys, 1, p->tile.n),
                       .parts = (int)kiln_min(parts, kiln_ceil_div(rows, m)),
                       .size = size};
  design.threads = (int)kiln_max(1, kiln_min(threads, streams_of(form) * design.parts));
  size_matrices(form, lanes, panel, &design);
  return design;
}

static double cost(const kiln_request *request) {
  const cpu_design design = design_of(request);
  return team_time(request, &design, serial_us(request, design.m));
}

static size_t workspace(const kiln_request *request) {
  const cpu_design design = design_of(request);
  return workspace_of(request, &design);
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const cpu_design design = design_of(request);
  schedule_team(request, &design, out);
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .workspace = workspace,
                                   .schedule = schedule,
                                   .bind = bind_team,
                                   .args_bytes = sizeof(cpu_args)};
