/* Fibres that AddressSanitizer knows about. They take turns with one scheduler. */
#ifndef KILN_TESTS_SIM_FIBRE_H
#define KILN_TESTS_SIM_FIBRE_H

enum { MOST_FIBRES = 1024 };

/* Runs `body` from its start on a fibre's stack, until it pauses or returns. */
void fibre_start(int which, void (*body)(void));
void fibre_resume(int which);
/* Called on a fibre: goes back to the scheduler. */
void fibre_pause(void);

#endif
