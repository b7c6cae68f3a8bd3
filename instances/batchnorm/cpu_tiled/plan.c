/* The planner of BatchNorm's CPU algorithms. */
#include "batchnorm/planning.h"

/* A tile of this size stays in a core's second-level cache from one pass to the next. */
enum { CACHED_BYTES = 256 << 10 };

static bool writes_whole_lines(const problem_form *form, const kiln_params *p, kiln_why *why) {
  const kiln_batchnorm_tensor *result = &form->tensor[KILN_BN_RESULT];
  KILN_REQUIRE(result->name, "the step has no result to write past the cache");
  int64_t elements = (along_m(p) ? form->m : form->k).shape[0];
  for (int i = 0; i < KILN_MAX_RANK; i++)
    elements |= (i > 0 || !along_m(p) ? result->m_strides[i] : 0) |
                (i > 0 || along_m(p) ? result->k_strides[i] : 0);
  KILN_REQUIRE((elements * kiln_type_size(result->type) | result->alignment) % KILN_CACHE_LINE == 0,
               "the runs of %s are not whole, aligned lines of %d bytes", result->name,
               KILN_CACHE_LINE);
  return true;
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  if (p->general)
    return true;
  /* The frame reads per-channel tensors of any type. */
  if (!has_types(form, p, KILN_BN_SCALE, why))
    return false;

  EACH_TENSOR (role, form, KILN_BN_SCALE)
    if (!is_contiguous(&form->tensor[role], along_m(p), why))
      return false;
  return !p->bypass_cache || writes_whole_lines(form, p, why);
}

static double input_bytes(const problem_form *form) {
  return (double)form->m.size * (double)form->k.size * element_bytes(form);
}

static double serial_us(const kiln_request *request) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  const kiln_machine *machine = request->machine;
  const double passes = form->measures + form->sums + writes(form),
               elements = (double)form->m.size * (double)form->k.size;
  const double run = fmax(1, (double)(along_m(p) ? form->m : form->k).shape[0]);
  const double arithmetic = 8.0 + request->function->cost,
               lanes = machine->wave * 4.0 / kiln_type_size(p->acc_type);
  const double per_element = p->general
                                 ? 20 + arithmetic + 40 / run
                                 : (arithmetic * ceil(run / lanes) + (along_m(p) ? 10 : 40)) / run;
  /* Bypassing the cache is a gain on some processors and a loss on others: measurement tells. */
  const double bytes = input_bytes(form) * (1 + (passes - 1) / 2) +
                       (p->bypass_cache ? 1.75 : 1.5) * tensor_bytes(form, KILN_BN_RESULT);
  return bytes * machine->units / machine->bytes_per_us +
         passes * elements * per_element * machine->wave / (2 * machine->instructions_per_us);
}

static double cost(const kiln_request *request) {
  describe_problem(request);
  kiln_trait(request, "bypass_cache", ((const kiln_params *)request->params)->bypass_cache);
  return kiln_cpu_time(request, serial_us(request));
}

/* Tiles do not cross the fastest kept axis. Along M they are as wide as they can be, since whole
 * rows stream best. Along K they are what fits the cache. */
static int64_t tile_channels(const kiln_request *request, int threads) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  const double cached = CACHED_BYTES * (double)form->m.size / fmax(input_bytes(form), 1);
  const double shared = ceil((double)form->m.size / threads);
  const int64_t most =
      along_m(p) ? p->channels
                 : (int64_t)fmax(fmin(fmin(p->channels, p->general ? 16 : cached), shared), 1);
  const int64_t run = kiln_max(form->m.shape[0], 1),
                even = kiln_ceil_div(run, kiln_ceil_div(run, most));
  return along_m(p) ? kiln_min(kiln_round_up(even, 32), most) : even;
}

static grid cpu_grid(const kiln_request *request, int threads) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  const int64_t channels = tile_channels(request, threads);
  grid cut = grid_of(form, kiln_round_up(form->k.shape[0], p->piece), channels, p->piece);
  cut.tiles =
      form->m.size / kiln_max(form->m.shape[0], 1) * kiln_ceil_div(form->m.shape[0], channels);
  /* Threads share K unless whole tiles keep them all about as busy. */
  const bool balanced = 8 * kiln_round_up(cut.tiles, threads) <= 9 * cut.tiles;
  cut.groups = balanced ? 1 : kiln_min(threads, cut.steps);
  return cut;
}

static int threads_of(const kiln_request *request) {
  return kiln_cpu_threads(request->machine, serial_us(request));
}

static size_t workspace(const kiln_request *request) {
  const grid cut = cpu_grid(request, threads_of(request));
  return cut.groups > 1 ? workspace_of(request->form, request->params, cut) : 0;
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const int threads = threads_of(request);
  const grid cut = cpu_grid(request, threads);
  fill_args(request->form, request->params, cut, out)->tile_channels =
      tile_channels(request, threads);
  if (((const kiln_params *)request->params)->bypass_cache)
    out->output_alignment[0] = KILN_CACHE_LINE;
  add_launch(out, 0, cut.tiles > 0 ? threads : 0);
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .workspace = workspace,
                                   .schedule = schedule,
                                   .bind = bind_data,
                                   .args_bytes = sizeof(batchnorm_args)};
