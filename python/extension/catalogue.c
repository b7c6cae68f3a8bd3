/* What the library was built with, its packs, and devices. */
#include "extension.h"

#include "kiln/op.h"
#include "kiln/pack.h"

static PyObject *list_of_names(const char *const *names, int most) {
  PyObject *list = PyList_New(0);
  for (int i = 0; list && i < most && names[i]; i++)
    list = appended(list, PyUnicode_FromString(names[i]));
  return list;
}

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  return PyUnicode_FromString(kiln_version());
}

static PyObject *types(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  PyObject *list = PyList_New(0);
  for (kiln_type type = 1; list && kiln_type_is_valid(type); type++) {
    const kiln_type_info *row = kiln_type_describe(type);
    list = appended(list, Py_BuildValue("siNss", row->name, row->bits,
                                        PyBool_FromLong(kiln_type_is_integer(type)), row->numpy,
                                        row->aliases));
  }
  return list;
}

static PyObject *ops(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  PyObject *list = PyList_New(0);
  const kiln_op_info *op = NULL;
  for (size_t i = 0; list && (op = kiln_op_at(i)); i++)
    list = appended(list, Py_BuildValue("sN", op->name, list_of_names(op->examples, INT_MAX)));
  return list;
}

static PyObject *function(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *name = NULL;
  const kiln_function *found = NULL;
  if (!PyArg_ParseTuple(args, "s", &name))
    return NULL;
  const kiln_status status = kiln_function_find("fn", name, &found);
  if (status != KILN_OK)
    return raise_failure(status);
  return Py_BuildValue("NNN", list_of_names(found->inputs, found->input_count),
                       list_of_names(found->outputs, found->output_count),
                       list_of_names(found->scalars, found->scalar_count));
}

static PyObject *targets(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && kiln_target_at(i); i++)
    list = appended(list, PyUnicode_FromString(kiln_target_at(i)));
  return list;
}

static PyObject *instances(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *target = NULL;
  if (!PyArg_ParseTuple(args, "s", &target))
    return NULL;
  PyObject *list = PyList_New(0);
  const kiln_instance *instance = NULL;
  for (size_t i = 0; list && (instance = kiln_instance_at(target, i)); i++) {
    const kiln_instance_info *info = kiln_instance_describe(instance);
    list = appended(list, Py_BuildValue("sssN", info->name, info->op, info->algorithm,
                                        PyBool_FromLong(info->general)));
  }
  return list;
}

static PyObject *load_pack(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *path = NULL;
  if (!PyArg_ParseTuple(args, "y", &path))
    return NULL;
  const kiln_status status = kiln_pack_load(path);
  return status == KILN_OK ? Py_NewRef(Py_None) : raise_failure(status);
}

static void close_device(PyObject *capsule) {
  kiln_device_close(PyCapsule_GetPointer(capsule, DEVICE_CAPSULE));
}

static PyObject *opened(kiln_status status, kiln_device *device) {
  if (status != KILN_OK)
    return raise_failure(status);
  const kiln_device_info *info = kiln_device_describe(device);
  return Py_BuildValue("NssssiL", PyCapsule_New(device, DEVICE_CAPSULE, close_device), info->name,
                       info->target, info->model, info->level, info->units,
                       (long long)info->cache_bytes);
}

static PyObject *open_device(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *name = NULL;
  kiln_device *device = NULL;
  if (!PyArg_ParseTuple(args, "s", &name))
    return NULL;
  /* With the GIL, so that no thread forks while OpenMP starts. That child would hang. */
  const kiln_status status = kiln_device_open(name, &device);
  return opened(status, device);
}

static PyObject *open_like(PyObject *Py_UNUSED(module), PyObject *args) {
  kiln_device_info like = {0};
  long long cache_bytes = 0;
  kiln_device *device = NULL;
  if (!PyArg_ParseTuple(args, "ssiLd", &like.target, &like.level, &like.units, &cache_bytes,
                        &like.gb_per_s))
    return NULL;
  like.cache_bytes = cache_bytes;
  const kiln_status status = kiln_device_open_like(&like, &device);
  return opened(status, device);
}

static PyObject *use_tuning(PyObject *Py_UNUSED(module), PyObject *args) {
  kiln_device *device = NULL;
  const char *path = NULL;
  if (!PyArg_ParseTuple(args, "O&|y", to_device, &device, &path))
    return NULL;
  const kiln_status status = kiln_device_use_tuning(device, path);
  return status == KILN_OK ? Py_NewRef(Py_None) : raise_failure(status);
}

PyMethodDef catalogue_functions[] = {
    {"version", version, METH_NOARGS, NULL},
    {"types", types, METH_NOARGS, NULL},
    {"ops", ops, METH_NOARGS, NULL},
    {"function", function, METH_VARARGS, NULL},
    {"targets", targets, METH_NOARGS, NULL},
    {"instances", instances, METH_VARARGS, NULL},
    {"load_pack", load_pack, METH_VARARGS, NULL},
    {"open_device", open_device, METH_VARARGS, NULL},
    {"open_like", open_like, METH_VARARGS, NULL},
    {"use_tuning", use_tuning, METH_VARARGS, NULL},
    {0},
};
