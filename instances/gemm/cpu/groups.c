/* Runs a grouped GEMM as one plain GEMM after another. */
#include "gemm/cpu/frame.h"

static void skip(gemm_tensor *tensor, int axis, int64_t count) {
  if (tensor->data)
    tensor->data += count * tensor->strides[axis] * kiln_type_size(tensor->type);
}

static void narrow_to_group(cpu_args *args, int group, int first, int end) {
  gemm_data *data = &args->data;
  const int axis = args->groups.axis;
  args->group = group;
  args->origin[axis] = first;
  for (int role = A; role <= B; role++)
    if (!args->indirect[role] && (axis == BY_TERMS || axis == role))
      skip(&data->tensor[role], axis == BY_TERMS ? DEPTH : OUTER, first);
  if (axis == BY_TERMS) {
    data->k = end - first;
  } else {
    for (int role = D; role < KILN_GEMM_ROLES; role++)
      skip(&data->tensor[role], axis, first);
    data->size[axis] = end - first;
    args->regions[axis] = kiln_ceil_div(end - first, args->region[axis]);
  }
  args->items = args->regions[AXIS_M] * args->regions[AXIS_N];
}

void KILN_FRAME(gemm_run_groups)(const cpu_args *args, const kiln_team *team, kiln_cpu_entry *run) {
  if (args->groups.axis == NO_AXIS) {
    run(args, team);
    return;
  }
  for (int group = 0, first = 0; group < args->groups.count; group++) {
    const int end = group_end(&args->groups, group, first);
    /* Where a group has fewer regions than there are threads, the threads take turns. */
    const kiln_team turned = {(int)(((int64_t)team->thread + group) % team->threads), team->threads,
                              team->barrier};
    if (end > first || args->groups.axis == BY_TERMS) {
      cpu_args part = *args;
      narrow_to_group(&part, group, first, end);
      part.workspace = args->workspace ? scratch_of(args, team) : NULL, part.scratch_bytes = 0;
      run(&part, &turned);
    }
    first = end;
  }
}
