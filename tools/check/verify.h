/* The verifier. docs/verification.md says what it checks. */
#ifndef KILN_TOOLS_VERIFY_H
#define KILN_TOOLS_VERIFY_H

#include "check/trial.h"

/* Judges what the latest trial_run left on the device. A wrong result fails, with a message that
 * says where it is. */
outcome verify(trial *on);

#endif
