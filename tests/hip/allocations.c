/* Whichever of its own host allocations fails on the way to a GPU, Kiln gives a status and leaks
 * nothing. The stand-in's and the verifier's allocations succeed. */
#include <dlfcn.h>
#include <sanitizer/allocator_interface.h>
#include <sanitizer/lsan_interface.h>

#include "hip/jobs.h"

void *__interceptor_malloc(size_t size);
void *__interceptor_calloc(size_t count, size_t size);
void *__interceptor_aligned_alloc(size_t alignment, size_t size);

static int until_failure = -1;

/* The loader allocates before the sanitizer has started. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

UNCHECKED static bool fails(const void *caller) {
  Dl_info place;
  if (until_failure < 0 || !dladdr(caller, &place) || !strstr(place.dli_fname, "libkiln.so"))
    return false;
  return until_failure-- == 0;
}

UNCHECKED void *malloc(size_t size) {
  return fails(__builtin_return_address(0)) ? NULL : __interceptor_malloc(size);
}

UNCHECKED void *calloc(size_t count, size_t size) {
  return fails(__builtin_return_address(0)) ? NULL : __interceptor_calloc(count, size);
}

UNCHECKED void *aligned_alloc(size_t alignment, size_t size) {
  return fails(__builtin_return_address(0)) ? NULL : __interceptor_aligned_alloc(alignment, size);
}

/* Returns how many steps failed, each of which is then taken again. */
static int take_steps(job *it) {
  outcome (*const steps[])(job *) = {job_open, job_allocate, job_plan,
                                     job_run,  job_time,     job_verify};
  int failures = 0;
  for (int i = 0; i < COUNT(steps); i++) {
    if (steps[i](it) == SUCCEEDED)
      continue;
    CHECK_MENTIONS(last_failure(), "out of host memory");
    CHECK_SUCCEEDS(steps[i](it));
    failures++;
  }
  job_close(it);
  check_clean();
  return failures;
}

/* LeakSanitizer knows the loader's own blocks by who called malloc, which is now this file. */
const char *__lsan_default_suppressions(void) {
  return "leak:dl_open_worker\n";
}

TEST(each_may_fail) {
  job it = job_for(1, 0);
  CHECK_EQUAL(take_steps(&it), 0);
  const size_t bytes = __sanitizer_get_current_allocated_bytes();
  int failures = 0;
  for (int allocation = 0; until_failure < 0; allocation++) {
    until_failure = allocation;
    failures += take_steps(&it);
    CHECK_THAT(__sanitizer_get_current_allocated_bytes() == bytes, "allocation %d", allocation);
  }
  until_failure = -1;
  CHECK(failures >= 7);
  job_forget(&it);
}
