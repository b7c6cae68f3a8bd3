/* Ranking, planning, and running a plan on bare addresses. */
#include "extension.h"

static const char *name_of(const kiln_instance *instance) {
  return kiln_instance_describe(instance)->name;
}

static PyObject *rank(PyObject *Py_UNUSED(module), PyObject *args) {
  kiln_device *device = NULL;
  kiln_problem *problem = NULL;
  size_t capacity = 0, count = 0;
  if (!PyArg_ParseTuple(args, "O&O&", to_device, &device, to_problem, &problem))
    return NULL;
  kiln_status status = kiln_rank(device, problem, NULL, NULL, 0, &capacity);
  if (status != KILN_OK)
    return raise_failure(status);
  kiln_candidate *ranked = PyMem_Calloc(capacity, sizeof *ranked);
  if (!ranked)
    return PyErr_NoMemory();
  status = kiln_rank(device, problem, NULL, ranked, capacity, &count);
  PyObject *list = status == KILN_OK ? PyList_New(0) : raise_failure(status);
  for (size_t i = 0; list && i < count && i < capacity; i++)
    list = appended(list, Py_BuildValue("ssdi", name_of(ranked[i].instance),
                                        kiln_instance_describe(ranked[i].instance)->algorithm,
                                        ranked[i].estimate_us, ranked[i].pass_count));
  PyMem_Free(ranked);
  return list;
}

static PyObject *forecast(PyObject *Py_UNUSED(module), PyObject *args) {
  kiln_device *device = NULL;
  kiln_problem *problem = NULL;
  const char *name = NULL;
  if (!PyArg_ParseTuple(args, "O&O&s", to_device, &device, to_problem, &problem, &name))
    return NULL;
  const kiln_instance *instance = NULL;
  kiln_forecast made = {0};
  kiln_status status = kiln_instance_find(device, name, &instance);
  if (status == KILN_OK)
    status = kiln_instance_forecast(device, problem, instance, &made);
  if (status != KILN_OK)
    return raise_failure(status);
  PyObject *traits = PyList_New(0);
  for (int i = 0; traits && i < made.trait_count; i++)
    traits = appended(traits, Py_BuildValue("sf", made.trait_names[i], made.traits[i]));
  return Py_BuildValue("ddNN", made.planner_us, made.estimate_us, PyBool_FromLong(made.corrected),
                       traits);
}

static void destroy_plan(PyObject *capsule) {
  kiln_plan_destroy(PyCapsule_GetPointer(capsule, PLAN_CAPSULE));
}

static PyObject *described(kiln_plan *plan) {
  const kiln_plan_info *info = kiln_plan_describe(plan);
  PyObject *passes = PyList_New(0);
  double estimate_us = 0;
  for (int p = 0; passes && p < info->pass_count; p++) {
    passes = appended(passes, PyUnicode_FromString(name_of(info->passes[p]->instance)));
    estimate_us += info->passes[p]->estimate_us;
  }
  return Py_BuildValue("NsNdnN", PyCapsule_New(plan, PLAN_CAPSULE, destroy_plan),
                       name_of(info->instance), passes, estimate_us,
                       (Py_ssize_t)info->workspace_bytes, PyBool_FromLong(info->slow));
}

static PyObject *plan(PyObject *Py_UNUSED(module), PyObject *args) {
  kiln_device *device = NULL;
  kiln_problem *problem = NULL;
  const char *instance = NULL;
  Py_ssize_t max_workspace = 0, time_top = 0;
  int nondeterministic = 0, refuse_slow = 0;
  if (!PyArg_ParseTuple(args, "O&O&znnpp", to_device, &device, to_problem, &problem, &instance,
                        &max_workspace, &time_top, &nondeterministic, &refuse_slow))
    return NULL;
  const kiln_options options = {.limit_workspace = max_workspace >= 0,
                                .max_workspace = (size_t)max_workspace,
                                .allow_nondeterministic = nondeterministic,
                                .time_top = (uint64_t)time_top,
                                .refuse_slow = refuse_slow};
  kiln_plan *made = NULL;
  kiln_status status = KILN_OK;
  WITHOUT_GIL(status, instance ? kiln_plan_named(device, problem, &options, instance, &made)
                               : kiln_plan_best(device, problem, &options, &made));
  return status == KILN_OK ? described(made) : raise_failure(status);
}

static bool read_addresses(PyObject *tuple, void **addresses, int most) {
  if (PyTuple_Size(tuple) > most)
    return PyErr_Format(PyExc_ValueError, "there are more than %d addresses", most);
  for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++)
    if (!to_address(PyTuple_GetItem(tuple, i), (void *)&addresses[i]))
      return false;
  return true;
}

static PyObject *launch(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *capsule = NULL, *inputs = NULL, *outputs = NULL;
  void *workspace = NULL, *stream = NULL;
  kiln_args data = {0};
  if (!PyArg_ParseTuple(args, "OO!O!O&O&", &capsule, &PyTuple_Type, &inputs, &PyTuple_Type,
                        &outputs, to_address, &workspace, to_address, &stream) ||
      !read_addresses(inputs, (void **)data.inputs, KILN_MAX_INPUTS) ||
      !read_addresses(outputs, data.outputs, KILN_MAX_OUTPUTS))
    return NULL;
  const kiln_plan *planned = PyCapsule_GetPointer(capsule, PLAN_CAPSULE);
  if (!planned)
    return NULL;
  kiln_status status = KILN_OK;
  WITHOUT_GIL(status, kiln_run(planned, &data, workspace, stream));
  return status == KILN_OK ? Py_NewRef(Py_None) : raise_failure(status);
}

PyMethodDef plan_functions[] = {
    {"rank", rank, METH_VARARGS, NULL},
    {"forecast", forecast, METH_VARARGS, NULL},
    {"plan", plan, METH_VARARGS, NULL},
    {"launch", launch, METH_VARARGS, NULL},
    {0},
};
