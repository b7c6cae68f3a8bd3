#include "report/result.h"

#include "io/choice.h"

/* In billions a second. */
static double rate_of(double amount, const candidate *one) {
  return one->time_us > 0 ? amount / one->time_us / 1e3 : 0;
}

static json_t *candidate_object(const candidate *one, double bytes, double flops) {
  const bool timed = one->time_us > 0 || one->state == TIMED;
  const char *skipped = one->state == SKIPPED_SLOW       ? "slow"
                        : one->state == SKIPPED_ESTIMATE ? "estimate"
                                                         : NULL;
  return json_pack("{s:s, s:o?, s:o?, s:o*, s:o*, s:f, s:I, s:s*, s:s*, s:b}", "name", one->name,
                   "time_us", timed ? json_real(one->time_us) : NULL, "verified",
                   one->verified || one->fault ? json_boolean(!one->fault) : NULL, "gb_per_s",
                   timed ? json_real(rate_of(bytes, one)) : NULL, "gflop_per_s",
                   timed && flops > 0 ? json_real(rate_of(flops, one)) : NULL, "estimate_us",
                   one->estimate_us, "rank", (json_int_t)one->rank, "skipped", skipped, "fault",
                   one->fault, "general", kiln_instance_describe(one->instance)->general);
}

json_t *result_object(const benchmark *of) {
  const kiln_device_info *device = kiln_device_describe(of->device);
  const double bytes = problem_bytes(of->problem), flops = problem_flops(of->problem);
  json_t *instances = json_array();
  for (const candidate *one = of->candidates; one < of->candidates + of->count; one++)
    json_array_append_new(instances, candidate_object(one, bytes, flops));
  return json_pack("{s:s, s:s, s:s, s:s, s:s*, s:i, s:I, s:f, s:s, s:s, s:s?, s:f, s:f, s:I, s:o}",
                   "problem", kiln_problem_describe(of->problem)->line, "device", device->name,
                   "target", device->target, "model", device->model, "level", device->level,
                   "units", device->units, "cache_bytes", (json_int_t)device->cache_bytes,
                   "memory_gb_per_s", device->gb_per_s, "picked", of->pick->name, "layer",
                   layer_name(&of->choice), "winner", of->winner ? of->winner->name : NULL, "bytes",
                   bytes, "flops", flops, "supporting", (json_int_t)of->supporting, "instances",
                   instances);
}

static const char *verdict_of(const candidate *one) {
  switch (one->state) {
  case SKIPPED_SLOW:
    return "skipped: slow at a glance";
  case SKIPPED_ESTIMATE:
    return "skipped: by its estimate";
  case FAULTY:
    return "NO: ";
  default:
    return one->verified ? "yes" : "not checked";
  }
}

void result_show(const benchmark *of) {
  printf("%s\n", kiln_problem_describe(of->problem)->line);
  const double flops = problem_flops(of->problem);
  const double work = flops > 0 ? flops : problem_bytes(of->problem);
  table rows;
  table_start(&rows, "llrrrrl",
              flops > 0 ? " \tINSTANCE\tESTIMATE\tTIME (us)\tGFLOP/s\tOF BEST\tVERIFIED"
                        : " \tINSTANCE\tESTIMATE\tTIME (us)\tGB/s\tOF BEST\tVERIFIED");
  for (const candidate *one = of->candidates; one < of->candidates + of->count; one++) {
    char figures[96] = "-\t-\t-";
    if (one->time_us > 0)
      snprintf(figures, sizeof figures, "%.2f\t%.1f\t%.2f", one->time_us, rate_of(work, one),
               of->candidates->time_us / one->time_us);
    table_add(&rows, "%s\t%s\t%.2f\t%s\t%s%s", one == of->pick ? "*" : "", one->name,
              one->estimate_us, figures, verdict_of(one), one->fault ? one->fault : "");
  }
  table_finish(&rows);
}
