#include "attention/cpu/planning.h"

static bool supports(const kiln_request *request, kiln_why *why) {
  const attention_form *form = request->form;
  const kiln_params *p = request->params;
  for (int role = K; role <= V; role++) {
    const attention_tensor *tensor = &form->tensor[role];
    KILN_REQUIRE(tensor->type == p->type, "%s is %s, not %s", role_name(role),
                 kiln_type_name(tensor->type), kiln_type_name(p->type));
    KILN_REQUIRE(tensor->strides[DIM] == 1, "the last axis of %s is not contiguous",
                 role_name(role));
    KILN_REQUIRE(dim_of(form, role) > 0 && dim_of(form, role) % request->lanes == 0,
                 "the head size %d is not whole vectors of %d", dim_of(form, role), request->lanes);
  }
  KILN_REQUIRE((int64_t)form->max_queries * form->group <= p->tile.m,
               "%d queries of %d heads each pass its %d rows", form->max_queries, form->group,
               p->tile.m);
  KILN_REQUIRE(form->max_keys / p->tile.n < MOST_ADDS,
               "its sequences are too long for sums in f32");
  return computes_in(form, KILN_F32, why);
}

static double serial_us(const kiln_request *request) {
  const attention_form *form = request->form;
  const kiln_machine *machine = request->machine;
  const double rows = fmax(1, (double)typical_sequence(form).queries * form->group);
  const double vectors = (double)(form->dim + form->value_dim) / request->lanes;
  const double cycles = scores_of(form) * (vectors * (0.6 + 0.5 / fmin(rows, 4)) + 7) +
                        (double)query_slots(form) * form->heads * (3 * vectors + 200);
  const double bytes =
      scores_of(form) / rows * (form->dim + form->value_dim) * kiln_type_size(form->tensor[K].type);
  return 0.2 + kiln_overlap(cycles * machine->wave / machine->instructions_per_us,
                            bytes * machine->units / machine->bytes_per_us);
}

static cpu_design design_of(const kiln_request *request) {
  const attention_form *form = request->form;
  const kiln_params *p = request->params;
  const int rows = most_of(form->max_queries * form->group, 1);
  const int threads = kiln_cpu_threads(request->machine, serial_us(request));
  const int parts = parts_for(form, threads, 4, form->max_keys / (4 * p->tile.n));
  return (cpu_design){.m = rows,
                      .n = p->tile.n,
                      .parts = parts,
                      .threads = (int)kiln_max(1, kiln_min(threads, streams_of(form) * parts)),
                      .size = sizeof(float),
                      .lines = {[QUERIES] = rows, [SCORES] = rows},
                      .columns = {[QUERIES] = form->dim, [SCORES] = p->tile.n},
                      .sums_lines = rows,
                      .sums_columns = form->value_dim + 2};
}

static double cost(const kiln_request *request) {
  const cpu_design design = design_of(request);
  return team_time(request, &design, serial_us(request));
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
