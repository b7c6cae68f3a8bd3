#include "pool/planning.h"

static bool supports(const kiln_request *request, kiln_why *why) {
  const pool_form *form = request->form;
  if (((const kiln_params *)request->params)->general)
    return true;
  KILN_REQUIRE(form->compute == KILN_F32, "the problem computes in %s, and the instance in f32",
               kiln_type_name(form->compute));
  KILN_REQUIRE(form->axis[POOL_W].size * form->axis[POOL_H].size * form->axis[POOL_D].size <
                   1 << 30,
               "it counts positions in 30 bits");
  return sums_in_f32(form, why);
}

static double serial_us(const kiln_request *request) {
  const pool_form *form = request->form;
  const kiln_machine *machine = request->machine;
  const bool general = ((const kiln_params *)request->params)->general,
             inner = has_inner_channels(form);
  const double run = fmax(1, (double)(inner ? form->channels : form->axis[POOL_W].windows));
  const double per_tap = (general ? 10.0 : 3.0) / request->lanes + 20 / run +
                         (!inner && form->axis[POOL_W].stride > 1);
  const double cycles = elements_of(form, POOL_POOLED) * taps_in(form) * per_tap;
  return 0.1 + kiln_overlap(bytes_of(form) * machine->units / machine->bytes_per_us,
                            cycles * machine->wave / machine->instructions_per_us);
}

static double cost(const kiln_request *request) {
  return kiln_cpu_time(request, serial_us(request));
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const pool_form *form = request->form;
  pool_args *args = (pool_args *)out->args;
  int64_t grid[POOL_AXES];
  for (int a = 0; a < POOL_AXES; a++) {
    grid[a] = size_of(form, written_of(form), a);
    grid[a] = a == POOL_W || (a == POOL_C && has_inner_channels(form)) ? grid[a] > 0 : grid[a];
  }
  describe_pool(form, grid, args);
  out->launches[out->launch_count++] = (kiln_launch){
      .blocks = kiln_min(args->jobs, kiln_cpu_threads(request->machine, serial_us(request)))};
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_pool,
                                   .args_bytes = sizeof(pool_args)};
