/* Problems, and what they infer. */
#include "extension.h"

static void destroy_problem(PyObject *capsule) {
  kiln_problem_destroy(PyCapsule_GetPointer(capsule, PROBLEM_CAPSULE));
}

static PyObject *list_of_tensors(const kiln_operand *const *tensors, int count) {
  PyObject *list = PyList_New(0);
  for (int i = 0; list && i < count; i++) {
    const kiln_operand *t = tensors[i];
    list = appended(list, Py_BuildValue("ssNNLLi", t->name, kiln_type_name(t->type),
                                        tuple_of_sizes(t->shape, t->rank),
                                        tuple_of_sizes(t->strides, t->rank), (long long)t->offset,
                                        (long long)t->span, t->same_as));
  }
  return list;
}

static PyObject *list_of_scalars(const kiln_problem_info *info) {
  PyObject *list = PyList_New(0);
  for (int i = 0; list && i < info->scalar_count; i++)
    list = appended(list, Py_BuildValue("sd", info->scalar_names[i], info->scalars[i]));
  return list;
}

static PyObject *described(kiln_status status, kiln_problem *problem) {
  if (status != KILN_OK)
    return raise_failure(status);
  const kiln_problem_info *info = kiln_problem_describe(problem);
  return Py_BuildValue("NsssssNNN", PyCapsule_New(problem, PROBLEM_CAPSULE, destroy_problem),
                       info->line, info->key, info->op, info->function,
                       kiln_type_name(info->compute),
                       list_of_tensors(info->inputs, info->input_count),
                       list_of_tensors(info->outputs, info->output_count), list_of_scalars(info));
}

static PyObject *parse(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *line = NULL;
  kiln_problem *problem = NULL;
  if (!PyArg_ParseTuple(args, "s", &line))
    return NULL;
  const kiln_status status = kiln_problem_parse(line, &problem);
  return described(status, problem);
}

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *op = NULL;
  PyObject *texts = NULL, *name = NULL, *text = NULL;
  if (!PyArg_ParseTuple(args, "sO!", &op, &PyDict_Type, &texts))
    return NULL;
  if (PyDict_Size(texts) > MOST_KEYS)
    return PyErr_Format(PyExc_ValueError, "a problem has at most %d keys", MOST_KEYS);
  kiln_key keys[MOST_KEYS + 1] = {0}, *key = keys;
  for (Py_ssize_t at = 0; PyDict_Next(texts, &at, &name, &text); key++)
    if (!PyArg_Parse(name, "s", &key->name) || !PyArg_Parse(text, "s", &key->text))
      return NULL;
  kiln_problem *problem = NULL;
  const kiln_status status = kiln_problem_create(op, keys, &problem);
  return described(status, problem);
}

static PyObject *option(PyObject *Py_UNUSED(module), PyObject *args) {
  kiln_problem *problem = NULL;
  const char *key = NULL;
  if (!PyArg_ParseTuple(args, "O&s", to_problem, &problem, &key))
    return NULL;
  return Py_BuildValue("s", kiln_problem_option(problem, key));
}

static PyObject *sample(PyObject *Py_UNUSED(module), PyObject *args) {
  kiln_problem *problem = NULL;
  int input = 0;
  unsigned long long seed = 0;
  if (!PyArg_ParseTuple(args, "O&iK", to_problem, &problem, &input, &seed))
    return NULL;
  const kiln_problem_info *info = kiln_problem_describe(problem);
  if (input < 0 || input >= info->input_count)
    return PyErr_Format(PyExc_IndexError, "the problem has no input %d", input);
  if (!kiln_problem_sample(problem, input, seed, NULL))
    Py_RETURN_NONE;
  const Py_ssize_t size = kiln_type_bytes(info->inputs[input]->type, info->inputs[input]->span);
  PyObject *values = PyByteArray_FromStringAndSize(NULL, size);
  if (values)
    kiln_problem_sample(problem, input, seed,
                        memset(PyByteArray_AsString(values), 0, (size_t)size));
  return values;
}

PyMethodDef problem_functions[] = {
    {"parse", parse, METH_VARARGS, NULL},
    {"create", create, METH_VARARGS, NULL},
    {"option", option, METH_VARARGS, NULL},
    {"sample", sample, METH_VARARGS, NULL},
    {0},
};
