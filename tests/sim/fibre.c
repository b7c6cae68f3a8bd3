/* A context only gives a fibre its stack. Switches are jumps, which make no system call. */
#include "sim/fibre.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <ucontext.h>

#if !__has_feature(address_sanitizer)
#define __sanitizer_start_switch_fiber(...) (void)0
#define __sanitizer_finish_switch_fiber(...) (void)0
#endif

enum { STACK_BYTES = 256 << 10 };

typedef struct fibre {
  jmp_buf place;
  const void *stack;
  size_t stack_bytes;
  void *fake_stack; /* ASan's, which it would make anew, and leak, unless it is handed back */
  void (*body)(void);
  bool idle; /* paused between two bodies */
} fibre;

static fibre fibres[MOST_FIBRES], scheduler, *current;

/* The C library's own _longjmp. The sanitizer's would drop the guards of the stack that it leaves,
 * and takes microseconds to. */
static void (*jump)(jmp_buf, int);

__attribute__((constructor)) static void find_jump(void) {
  *(void **)&jump = dlsym(dlopen(LIBC_SO, RTLD_NOW), "_longjmp");
}

/* Leaves for `to`, through a context if one is given, and returns when `from` is next resumed. */
static void transfer(fibre *from, fibre *to, const ucontext_t *context) {
  if (_setjmp(from->place) == 0) {
    __sanitizer_start_switch_fiber(&from->fake_stack, to->stack, to->stack_bytes);
    if (context)
      setcontext(context);
    jump(to->place, 1);
  }
  if (from == &scheduler)
    __sanitizer_finish_switch_fiber(from->fake_stack, NULL, NULL);
  else
    __sanitizer_finish_switch_fiber(from->fake_stack, &scheduler.stack, &scheduler.stack_bytes);
}

void fibre_pause(void) {
  transfer(current, &scheduler, NULL);
}

static void serve(void) {
  __sanitizer_finish_switch_fiber(NULL, &scheduler.stack, &scheduler.stack_bytes);
  for (;;) {
    current->body();
    current->idle = true;
    fibre_pause();
  }
}

void fibre_resume(int which) {
  current = &fibres[which];
  transfer(&scheduler, current, NULL);
}

void fibre_start(int which, void (*body)(void)) {
  current = &fibres[which];
  const bool waiting = current->idle;
  current->body = body;
  current->idle = false;
  if (waiting) {
    fibre_resume(which);
    return;
  }
  /* It is new, or a faulty kernel left it in the middle of a body. */
  current->stack = current->stack ? current->stack : malloc(STACK_BYTES);
  current->stack_bytes = STACK_BYTES;
  if (!current->stack)
    abort();
  ASAN_UNPOISON_MEMORY_REGION(current->stack, STACK_BYTES);
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = (void *)current->stack, .ss_size = STACK_BYTES};
  makecontext(&context, serve, 0);
  transfer(&scheduler, current, &context);
}
