/* A set of strings, each with a number. */
#ifndef KILN_TOOLS_STRING_SET_H
#define KILN_TOOLS_STRING_SET_H

typedef struct string_set {
  void *tree;
} string_set;

typedef struct set_member {
  int number; /* the caller's; 0 when the string is first added */
  char text[];
} set_member;

/* The member lasts as long as the set. */
set_member *string_set_add(string_set *set, const char *text);
void string_set_free(string_set *gone);

#endif
