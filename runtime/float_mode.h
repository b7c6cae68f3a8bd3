/* Keeps the caller's rounding mode, flush-to-zero and traps out of Kiln's arithmetic. */
#ifndef KILN_RUNTIME_FLOAT_MODE_H
#define KILN_RUNTIME_FLOAT_MODE_H

#include <fenv.h>

static inline femode_t kiln_enter_default_float_mode(void) {
  femode_t callers;
  fegetmode(&callers);
  fesetmode(FE_DFL_MODE);
  return callers;
}

static inline void kiln_restore_float_mode(const femode_t *callers) {
  fesetmode(callers);
}

/* This thread rounds to nearest and keeps subnormals until the enclosing block ends. The compiler
 * may move the block's own arithmetic out of it, so leave that to the functions that it calls. */
#define KILN_DEFAULT_FLOAT_MODE()                                                                  \
  __attribute__((cleanup(kiln_restore_float_mode))) const femode_t callers_float_mode =            \
      kiln_enter_default_float_mode()

#endif
