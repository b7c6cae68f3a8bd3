/* Lets a long sweep save what it has when it is told to stop. A second signal stops it at once. */
#ifndef KILN_TOOLS_INTERRUPT_H
#define KILN_TOOLS_INTERRUPT_H

#include "status.h"

void catch_interrupts(void);
bool is_interrupted(void);
/* Fails once a signal has come. */
outcome unless_interrupted(void);
/* Ends the process by the signal that was caught, if any, so that the shell learns of it. */
void pass_on_interrupt(void);

#endif
