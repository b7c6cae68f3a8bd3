/* The planner of every direction's cpu_depthwise. */
#include <stdlib.h>

#include "conv/cpu/planning.h"
#include "conv/cpu_depthwise/args.h"

/* Of a packed row, so that a few fit the second-level cache; and limits that bound the scratch. */
enum { ROW_FLOATS = 8 << 10, MOST_SPAN = 2048, MOST_TAPS = 16 << 10 };

static double span_of(const kiln_conv_form *form, int64_t positions) {
  const axis_map map = map_of(form, 0, 0);
  return (double)(positions - 1) * (double)map.position_step +
         (double)(form->axis[0].taps - 1) * (double)llabs(map.tap_reach) + 1;
}

static int64_t taps_of(const kiln_conv_form *form) {
  return form->window_channels * form->axis[0].filter * form->axis[1].filter * form->axis[2].filter;
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const kiln_conv_form *form = request->form;
  if (!supports_accumulators(&form->gemm, KILN_F32, why) || !supports_work(form, why) ||
      !supports_narrow_groups(form, why))
    return false;
  KILN_REQUIRE(span_of(form, TOGETHER) <= MOST_SPAN, "%d windows span %.0f elements, more than %d",
               TOGETHER, span_of(form, TOGETHER), MOST_SPAN);
  KILN_REQUIRE(taps_of(form) <= MOST_TAPS, "a filter's %" PRId64 " taps are more than %d",
               taps_of(form), MOST_TAPS);
  return true;
}

/* One thread's time for it all. */
static double serial_time(const kiln_request *request, const depthwise_args *args) {
  const kiln_conv_form *form = request->form;
  const kiln_conv_strides *windows = &form->strides[A];
  const double vectors = (double)(args->width * args->length) / request->lanes;
  const double rows = (double)args->taps /
                      (double)(form->axis[0].filter * form->axis[1].phases * form->axis[2].phases);
  const double packed =
      (double)(args->width * args->row_length * form->window_channels) / request->lanes;
  const double calls = (double)(form->strides[D].group == 1 ? args->length : args->width);
  const double clocks = 400 + rows * (30 + vectors * (1.5 + 0.8 * (double)form->axis[0].taps)) +
                        (packed + vectors) * (windows->group == 1 ? 3 : 8) + 50 * calls;
  return (double)args->conv.gemm.items * clocks * request->machine->wave /
         request->machine->instructions_per_us;
}

/* Everything but its data and geometry. Returns the threads. */
static int fill_lines(const kiln_request *request, depthwise_args *args) {
  const kiln_conv_form *form = request->form;
  const kiln_params *p = request->params;
  const kiln_conv_axis *axis = form->axis;
  const bool phased = form->direction == KILN_CONV_DATA;
  args->conv.direction = form->direction;
  args->groups = form->groups, args->columns = form->gemm.n, args->images = form->images;
  args->width = part_of(form->groups, 1, p->groups, request->lanes);
  args->blocks = kiln_ceil_div(form->groups, args->width);
  args->length = part_of(axis[0].positions, 1,
                         ROW_FLOATS / args->width / (phased ? 1 : axis[0].stride), TOGETHER);
  args->row_length = (int64_t)span_of(form, args->length);
  args->lines_across = kiln_ceil_div(axis[0].positions, args->length);
  args->taps = taps_of(form);
  /* With dilation, a row is next needed that many lines later. */
  const int64_t rows = form->window_channels * axis[2].taps *
                       ((axis[1].taps - 1) * kiln_min(axis[1].dilation, 4) + 1);
  args->kept = (int)kiln_min(rows + phased * form->window_channels, MOST_KEPT);
  args->line_at = args->kept * args->row_length * args->width;
  args->filters_at = args->line_at + args->length * args->width;
  cpu_args *gemm = &args->conv.gemm;
  gemm->scratch_bytes = kiln_round_up(
      (args->filters_at + args->taps * args->width) * (int64_t)sizeof(float), KILN_CACHE_LINE);
  const int64_t filters = args->blocks * args->columns;
  const int64_t lines = axis[0].phases * args->lines_across * form->images *
                        (phased ? axis[1].in * axis[2].in : axis[1].out * axis[2].out);
  gemm->items = filters * lines;
  const int threads =
      (int)kiln_min(kiln_cpu_threads(request->machine, serial_time(request, args)), gemm->items);
  args->parts =
      kiln_min(lines, filters % threads == 0 || filters > 8 * (int64_t)threads ? 1 : threads);
  args->totals_at = threads * gemm->scratch_bytes / (int64_t)sizeof(float);
  return threads;
}

static double cost(const kiln_request *request) {
  const kiln_conv_form *form = request->form;
  depthwise_args args;
  fill_lines(request, &args);
  describe_layer(request);
  kiln_trait(request, "element_bytes", kiln_type_size(form->gemm.tensor[A].type));
  kiln_trait(request, "groups", (double)form->groups);
  kiln_trait(request, "group_channels", (double)form->gemm.n);
  kiln_trait(request, "width", (double)args.width);
  return kiln_overlap(kiln_cpu_time(request, serial_time(request, &args)),
                      form->bytes / request->machine->bytes_per_us);
}

static size_t workspace(const kiln_request *request) {
  depthwise_args args;
  fill_lines(request, &args);
  const int64_t totals = args.conv.direction == KILN_CONV_WEIGHT
                             ? args.blocks * args.columns * args.parts * args.taps * args.width
                             : 0;
  return (size_t)args.totals_at * sizeof(float) + (size_t)totals * sizeof(double) + KILN_CACHE_LINE;
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const kiln_conv_form *form = request->form;
  depthwise_args *args = (depthwise_args *)out->args;
  cpu_args *gemm = &args->conv.gemm;
  out->launches[out->launch_count++] = (kiln_launch){.blocks = fill_lines(request, args)};
  args->conv.geometry = geometry_of(form);
  fill_data(&form->gemm, &gemm->data);
  gemm->acc_type = KILN_F32;
  const bool spread = form->direction == KILN_CONV_DATA && form->axis[0].positions > 1;
  for (int role = D; role < KILN_GEMM_ROLES; role++) {
    const kiln_conv_strides *of = &form->strides[role];
    gemm_tensor *tensor = &gemm->data.tensor[role];
    tensor->strides[AXIS_M] = of->spatial[0] * (spread ? form->axis[0].stride : 1);
    tensor->strides[AXIS_N] = of->group;
    memcpy(&tensor->batch_strides[LINE_PHASE], of->spatial, sizeof of->spatial);
    tensor->batch_strides[LINE_COLUMN] = of->channel;
    tensor->batch_strides[LINE_IMAGE] = of->image;
  }
  const int64_t *strides = gemm->data.tensor[D].strides;
  gemm->store_axis =
      strides[AXIS_M] && (!strides[AXIS_N] || strides[AXIS_M] < strides[AXIS_N]) ? AXIS_M : AXIS_N;
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .workspace = workspace,
                                   .schedule = schedule,
                                   .bind = conv_bind,
                                   .args_bytes = sizeof(depthwise_args)};
