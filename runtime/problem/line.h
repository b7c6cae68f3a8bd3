/* Prints a problem's line. docs/problems.md has the grammar. */
#ifndef KILN_RUNTIME_LINE_H
#define KILN_RUNTIME_LINE_H

#include "problem/problem.h"

void kiln_print_line(const kiln_problem *problem, char *line, size_t size);
/* A line that is the same for all problems that are planned alike, and is itself one of them. */
void kiln_print_key(const kiln_problem *problem, char *line, size_t size);

#endif
