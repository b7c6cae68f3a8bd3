#include "elementwise/nibbles/planning.h"

static bool supports(const kiln_request *request, kiln_why *why) {
  return casts_nibbles(request->form, why);
}

static double serial_us(const kiln_request *request) {
  const problem_form *form = request->form;
  const kiln_machine *machine = request->machine;
  const double cycles = 6.0 / request->lanes + 2 * (form->tensor[0].strides[0] != 1) +
                        100 / fmax(1, (double)form->shape[0]);
  return 0.1 + kiln_overlap(cast_bytes(form) * machine->units / machine->bytes_per_us,
                            (double)form->elements * cycles * machine->wave /
                                machine->instructions_per_us);
}

static double cost(const kiln_request *request) {
  return kiln_cpu_time(request, serial_us(request));
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  fill_linear_args(request->form, out);
  launch_once(out, kiln_cpu_threads(request->machine, serial_us(request)));
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_data,
                                   .args_bytes = offsetof(linear_args, tensor),
                                   .tensor_bytes = sizeof(struct linear_tensor),
                                   .takes_nibbles = true};
