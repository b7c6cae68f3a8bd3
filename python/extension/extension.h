/* What the files of kiln._core share. */
#ifndef KILN_PYTHON_EXTENSION_H
#define KILN_PYTHON_EXTENSION_H

#include <Python.h>
#include <string.h>

#include "kiln/kiln.h"

/* The names of the capsules that hold Kiln's handles. */
#define DEVICE_CAPSULE "kiln_device"
#define PROBLEM_CAPSULE "kiln_problem"
#define PLAN_CAPSULE "kiln_plan"

/* The most keys of one problem. */
enum { MOST_KEYS = 48 };

/* Raises the exception that goes with a status, with Kiln's message. Returns NULL. */
PyObject *raise_failure(kiln_status status);

/* Makes a call that may be long, and lets other threads run meanwhile. */
#define WITHOUT_GIL(status, call)                                                                  \
  do {                                                                                             \
    PyThreadState *const thread = PyEval_SaveThread();                                             \
    (status) = (call);                                                                             \
    PyEval_RestoreThread(thread);                                                                  \
  } while (0)

/* Converters for "O&" in PyArg_ParseTuple. */
int to_device(PyObject *capsule, void *device);
int to_problem(PyObject *capsule, void *problem);
int to_address(PyObject *number, void *address);

/* Appends `item` and gives up the reference to it. On a failure it frees the list and gives NULL.
 */
PyObject *appended(PyObject *list, PyObject *item);
PyObject *tuple_of_sizes(const int64_t *sizes, int count);

extern PyMethodDef catalogue_functions[], problem_functions[], plan_functions[], run_functions[];

#endif
