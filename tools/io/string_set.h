/* A set of strings, each with a number. */
#ifndef KILN_TOOLS_STRING_SET_H
#define KILN_TOOLS_STRING_SET_H

typedef struct string_set {
  void *tree;
} string_set;

/* The string's number, which is 0 if it has only now been added. */
int *string_number(string_set *set, const char *text);
void string_set_free(string_set *gone);

#endif
