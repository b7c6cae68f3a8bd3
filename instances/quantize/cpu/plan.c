#include "quantize/planning.h"

static bool supports(const kiln_request *request, kiln_why *why) {
  const quantize_form *form = request->form;
  KILN_REQUIRE(((const kiln_params *)request->params)->general || form->compute == KILN_F32,
               "the problem computes in f64, and the instance in f32");
  return true;
}

static double serial_us(const kiln_request *request) {
  const quantize_form *form = request->form;
  const kiln_machine *machine = request->machine;
  const double each =
      3.0 * kiln_type_size(((const kiln_params *)request->params)->compute) / request->lanes +
      (form->axis[0].block.size == 1) + 150.0 / (double)form->axis[0].size.size;
  const double cycles = each * (double)form->elements + 80 * (double)form->blocks;
  return 0.1 + kiln_overlap((bytes_of(form, X) + bytes_of(form, Y)) * machine->units /
                                machine->bytes_per_us,
                            cycles * machine->wave / machine->instructions_per_us);
}

static double cost(const kiln_request *request) {
  return kiln_cpu_time(request, serial_us(request));
}

static size_t workspace(const kiln_request *request) {
  const quantize_form *form = request->form;
  return (size_t)kiln_type_bytes(((const kiln_params *)request->params)->compute, form->blocks);
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const quantize_form *form = request->form;
  const int threads = kiln_cpu_threads(request->machine, serial_us(request));
  describe(form, false, out)->by_rows = is_by_rows(form) && form->blocks >= (int64_t)4 * threads;
  out->launches[out->launch_count++] = (kiln_launch){.blocks = threads};
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .workspace = workspace,
                                   .schedule = schedule,
                                   .bind = bind_quantize,
                                   .args_bytes = sizeof(quantize_args),
                                   .takes_nibbles = true};
