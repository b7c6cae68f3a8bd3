/* The keyword arguments of one call, and the key under which its plan is cached. */
#ifndef KILN_PYTHON_ARGUMENTS_H
#define KILN_PYTHON_ARGUMENTS_H

#include "arrays.h"

typedef struct argument {
  PyObject *name, *given;
  const char *text; /* of the name */
  PyObject
      *setting; /* a reference to a str, int, float, bool or tuple of ints; NULL for an array */
  array array;
} argument;

/* Those that are None are left out. */
typedef struct arguments {
  int count;
  const array *lead; /* its library gives the stream, the outputs and the workspace */
  argument at[MOST_KEYS];
} arguments;

/* `to_setting(name, value)` converts a value of any other class. `planned_numbers` is a set of the
 * names whose floats a plan depends on. */
void use_settings(PyObject *to_setting, PyObject *planned_numbers);

/* Returns false with an exception. Either way, release the result. */
bool read_arguments(PyObject *const *values, PyObject *names, arguments *read);
void release_arguments(arguments *read);

/* Whether its library has a current stream, and reuses memory in that stream's order. */
bool has_streams(const array *of);

/* Bytes that differ wherever two calls cannot share a plan. */
PyObject *key_of(PyObject *op, const arguments *read);
/* A dict of the settings, with each array as its type, shape, strides and offset. */
PyObject *description_of(const arguments *read);

#endif
