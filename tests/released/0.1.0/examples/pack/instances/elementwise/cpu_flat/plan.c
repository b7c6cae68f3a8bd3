#include "algorithms/elementwise_cpu_flat.h"
#include "elementwise/cpu_flat/args.h"
#include "kiln/ops/elementwise.h"

enum { MOST_ELEMENTS = 1 << 16 };

static bool supports(const kiln_request *request, kiln_why *why) {
  const kiln_elementwise_form *form = request->form;
  KILN_REQUIRE(form->elements <= MOST_ELEMENTS, "%" PRId64 " elements are more than %d",
               form->elements, MOST_ELEMENTS);
  for (const kiln_elementwise_tensor *t = form->tensor; t < form->tensor + form->tensors; t++) {
    KILN_REQUIRE(t->type == KILN_F32, "%s is %s, not f32", t->name, kiln_type_name(t->type));
    KILN_REQUIRE(form->elements <= 1 || (form->rank == 1 && t->strides[0] == 1),
                 "%s is not packed in the output's order", t->name);
  }
  return true;
}

/* Whole turns run as vectors, and the rest one element at a time. Like Kiln's own estimates, this
 * leaves out the call itself. */
static double cost(const kiln_request *request) {
  const kiln_elementwise_form *form = request->form;
  const elementwise_cpu_flat_params *p = request->params;
  const int turn = request->lanes * p->unroll;
  const int64_t turns = form->elements / turn, rest = form->elements % turn;
  const int work = request->function->cost + form->tensors;
  const double instructions = (double)(turns * (p->unroll * work + 2) + rest * work);
  return instructions * request->machine->wave / request->machine->instructions_per_us;
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const kiln_elementwise_form *form = request->form;
  ((flat_args *)out->args)->count = form->elements;
  out->launches[out->launch_count++] = (kiln_launch){.blocks = form->elements > 0};
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *args) {
  flat_args *to = args;
  for (int i = 0; i < request->function->input_count; i++)
    to->inputs[i] = binding->inputs[i];
  for (int i = 0; i < request->function->output_count; i++)
    to->outputs[i] = binding->outputs[i];
  for (int i = 0; i < request->function->scalar_count; i++)
    to->scalars[i] = (float)binding->scalars[i];
}

const kiln_planner elementwise_cpu_flat_planner = {.supports = supports,
                                                   .cost = cost,
                                                   .schedule = schedule,
                                                   .bind = bind,
                                                   .args_bytes = sizeof(flat_args)};
