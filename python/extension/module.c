/* kiln._core: the library's calls for Python. python/kiln/_core.pyi describes each. */
#include "extension.h"

PyObject *raise_failure(kiln_status status) {
  PyObject *kind = PyExc_RuntimeError;
  if (status == KILN_INVALID || status == KILN_UNSUPPORTED)
    kind = PyExc_ValueError;
  else if (status == KILN_OUT_OF_MEMORY)
    kind = PyExc_MemoryError;
  else if (status == KILN_FILE_ERROR)
    kind = PyExc_OSError;
  return PyErr_Format(kind, "%s", kiln_last_error());
}

int to_device(PyObject *capsule, void *device) {
  return (*(void **)device = PyCapsule_GetPointer(capsule, DEVICE_CAPSULE)) != NULL;
}

int to_problem(PyObject *capsule, void *problem) {
  return (*(void **)problem = PyCapsule_GetPointer(capsule, PROBLEM_CAPSULE)) != NULL;
}

int to_address(PyObject *number, void *address) {
  *(void **)address = PyLong_AsVoidPtr(number);
  return !PyErr_Occurred();
}

PyObject *appended(PyObject *list, PyObject *item) {
  if (!list || !item || PyList_Append(list, item) < 0)
    Py_CLEAR(list);
  Py_XDECREF(item);
  return list;
}

PyObject *tuple_of_sizes(const int64_t *sizes, int count) {
  PyObject *tuple = PyTuple_New(count);
  for (int i = 0; tuple && i < count; i++) {
    PyObject *size = PyLong_FromLongLong(sizes[i]);
    if (!size || PyTuple_SetItem(tuple, i, size) < 0)
      Py_CLEAR(tuple);
  }
  return tuple;
}

PyMODINIT_FUNC PyInit__core(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "kiln._core", .m_size = -1};
  PyMethodDef *const tables[] = {catalogue_functions, problem_functions, plan_functions,
                                 run_functions};
  PyObject *module = PyModule_Create(&definition);
  for (size_t i = 0; module && i < sizeof tables / sizeof *tables; i++)
    if (PyModule_AddFunctions(module, tables[i]) < 0)
      Py_CLEAR(module);
  return module;
}
