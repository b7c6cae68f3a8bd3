#include "interrupt.h"

#include <signal.h>

static volatile sig_atomic_t caught;

static void note(int number) {
  caught = number;
}

void catch_interrupts(void) {
  const struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESETHAND | SA_RESTART};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
}

bool is_interrupted(void) {
  return caught != 0;
}

outcome unless_interrupted(void) {
  return caught ? FAIL(FAILED, "interrupted") : SUCCEEDED;
}

void pass_on_interrupt(void) {
  if (caught)
    raise(caught);
}
