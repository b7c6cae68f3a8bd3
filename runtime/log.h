/* What KILN_LOG prints. The log is itself a workload file, so all but a problem is a comment. */
#ifndef KILN_RUNTIME_LOG_H
#define KILN_RUNTIME_LOG_H

/* Prints one line, if KILN_LOG is set: the problem, which may be NULL, and a remark. */
__attribute__((format(printf, 2, 3))) void kiln_log(const char *problem, const char *format, ...);

#endif
