/* kiln.run. A call whose plan is cached runs no Python but its library's allocator. */
#include "arguments.h"

/* The fields of kiln._calls.Call. A slot is an argument's index. */
enum {
  DEVICE,
  PROBLEM,
  PLAN,
  INPUT_SLOTS,
  OUTPUT_SLOTS,
  SCALAR_SLOTS,
  ALLOCATORS,
  WORKSPACE,
  WRAP
};
enum { NO_SLOT = 255 };

static PyObject *cache, *prepare, *remember;

static PyObject *set_up(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *readers = NULL, *to_setting = NULL, *planned_numbers = NULL;
  if (!PyArg_ParseTuple(args, "OOO!O!OO", &readers, &to_setting, &PySet_Type, &planned_numbers,
                        &PyDict_Type, &cache, &prepare, &remember))
    return NULL;
  Py_INCREF(cache);
  Py_INCREF(prepare);
  Py_INCREF(remember);
  use_readers(readers);
  use_settings(to_setting, planned_numbers);
  Py_RETURN_NONE;
}

static PyObject *new_call(PyObject *op, const arguments *read) {
  const dlpack_device device = read->lead->kind.device;
  PyObject *call = PyObject_CallFunction(prepare, "ON(ii)O", op, description_of(read), device.type,
                                         device.index, read->lead->library);
  /* Preparing may have found a number that belongs in the key. */
  PyObject *done = call ? PyObject_CallFunction(remember, "NO", key_of(op, read), call) : NULL;
  if (!done)
    Py_CLEAR(call);
  Py_XDECREF(done);
  return call;
}

/* The reference keeps the plan while another thread evicts it. */
static PyObject *call_for(PyObject *op, const arguments *read) {
  PyObject *key = key_of(op, read);
  if (!key)
    return NULL;
  PyObject *call = Py_XNewRef(PyDict_GetItem(cache, key));
  Py_DECREF(key);
  return call ? call : new_call(op, read);
}

static const uint8_t *slots_of(PyObject *call, int field) {
  return (const uint8_t *)PyBytes_AsString(PyTuple_GetItem(call, field));
}

static PyObject *allocate(PyObject *allocator, void **data) {
  PyObject *made = PyObject_CallNoArgs(allocator);
  if (!made)
    return NULL;
  array read = {.data = NULL};
  if (read_array("a result", made, &read) < 0)
    Py_CLEAR(made);
  Py_XDECREF(read.exported);
  *data = read.data;
  return made;
}

static PyObject *output_for(PyObject *call, int output, const arguments *read, void **data) {
  const int slot = slots_of(call, OUTPUT_SLOTS)[output];
  if (slot == NO_SLOT)
    return allocate(PyTuple_GetItem(PyTuple_GetItem(call, ALLOCATORS), output), data);
  const argument *given = &read->at[slot];
  if (given->array.read_only)
    return PyErr_Format(PyExc_ValueError, "%s is written to, but its array is read-only",
                        given->text);
  *data = given->array.data;
  return Py_NewRef(given->given);
}

static PyObject *bind_outputs(PyObject *call, int count, const arguments *read, kiln_args *args) {
  PyObject *results = PyTuple_New(count);
  for (int o = 0; results && o < count; o++) {
    PyObject *result = output_for(call, o, read, &args->outputs[o]);
    if (!result || PyTuple_SetItem(results, o, result) < 0)
      Py_CLEAR(results);
  }
  return results;
}

static bool current_stream(const array *of, void **stream) {
  const dlpack_device device = of->kind.device;
  if (of->exchange)
    return of->exchange->current_stream(device.type, device.index, stream) == 0;
  PyObject *number = PyObject_CallMethod(of->library, "stream", "i", device.index);
  const bool found = number && to_address(number, (void *)stream);
  Py_XDECREF(number);
  return found;
}

/* Finds a GPU's stream, and has other libraries' arrays ready on it. Those libraries do not know of
 * the run, nor does one without streams, so the call must then wait for it. */
static bool order_on_stream(const arguments *read, void **stream, bool *waits) {
  if (!current_stream(read->lead, stream))
    return false;
  *waits = !read->lead->exchange && !has_streams(read->lead);
  for (const argument *one = read->at; one < read->at + read->count; one++) {
    if (one->setting || one->array.library == read->lead->library)
      continue;
    *waits = true;
    PyObject *done = PyObject_CallMethod(one->array.library, "make_ready", "ONi", one->array.object,
                                         PyLong_FromVoidPtr(*stream), one->array.kind.device.type);
    if (!done)
      return false;
    Py_DECREF(done);
  }
  return true;
}

static kiln_status run_and_wait(const kiln_plan *plan, const kiln_args *args, void *workspace,
                                void *stream, kiln_device *waited_for) {
  const kiln_status status = kiln_run(plan, args, workspace, stream);
  return status == KILN_OK && waited_for ? kiln_wait(waited_for, stream) : status;
}

static bool launch(PyObject *call, const arguments *read, const kiln_args *args) {
  void *stream = NULL, *memory = NULL;
  bool waits = false;
  if (read->lead->kind.device.type != DLPACK_CPU && !order_on_stream(read, &stream, &waits))
    return false;
  PyObject *allocator = PyTuple_GetItem(call, WORKSPACE);
  /* Its library reuses it in the stream's order, so it may go as soon as the run is enqueued. */
  PyObject *workspace = allocator == Py_None ? Py_NewRef(Py_None) : allocate(allocator, &memory);
  if (!workspace)
    return false;
  const kiln_plan *plan = PyCapsule_GetPointer(PyTuple_GetItem(call, PLAN), PLAN_CAPSULE);
  kiln_device *device =
      waits ? PyCapsule_GetPointer(PyTuple_GetItem(call, DEVICE), DEVICE_CAPSULE) : NULL;
  kiln_status status = KILN_OK;
  WITHOUT_GIL(status, run_and_wait(plan, args, memory, stream, device));
  Py_DECREF(workspace);
  return status == KILN_OK || raise_failure(status);
}

static PyObject *run_call(PyObject *call, const arguments *read) {
  const kiln_problem_info *info =
      kiln_problem_describe(PyCapsule_GetPointer(PyTuple_GetItem(call, PROBLEM), PROBLEM_CAPSULE));
  double scalars[KILN_MAX_SCALARS];
  kiln_args args = {.scalars = scalars};
  const uint8_t *slots = slots_of(call, INPUT_SLOTS);
  for (int i = 0; i < info->input_count; i++)
    args.inputs[i] = read->at[slots[i]].array.data;
  slots = slots_of(call, SCALAR_SLOTS);
  for (int i = 0; i < info->scalar_count; i++)
    scalars[i] =
        slots[i] == NO_SLOT ? info->scalars[i] : PyFloat_AsDouble(read->at[slots[i]].setting);
  PyObject *results = bind_outputs(call, info->output_count, read, &args), *result = NULL;
  if (results && launch(call, read, &args))
    result = info->output_count == 1
                 ? Py_NewRef(PyTuple_GetItem(results, 0))
                 : PyObject_CallFunctionObjArgs(PyTuple_GetItem(call, WRAP), results, NULL);
  Py_XDECREF(results);
  return result;
}

static bool has_op(PyObject *const *values, Py_ssize_t count) {
  return (count == 1 && PyUnicode_Check(values[0])) ||
         PyErr_Format(PyExc_TypeError, "give the op's name, and then each argument by its keyword");
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *const *values, Py_ssize_t count,
                     PyObject *names) {
  if (!has_op(values, count))
    return NULL;
  arguments read;
  PyObject *call = read_arguments(values + 1, names, &read) ? call_for(values[0], &read) : NULL;
  PyObject *result = call ? run_call(call, &read) : NULL;
  Py_XDECREF(call);
  release_arguments(&read);
  return result;
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *const *values, Py_ssize_t count,
                          PyObject *names) {
  arguments read;
  PyObject *result = NULL;
  if (read_arguments(values + count, names, &read))
    result = Py_BuildValue("N(ii)", description_of(&read), read.lead->kind.device.type,
                           read.lead->kind.device.index);
  release_arguments(&read);
  return result;
}

static PyObject *address(PyObject *Py_UNUSED(module), PyObject *object) {
  array read = {.data = NULL};
  const int found = read_array("the array", object, &read);
  Py_XDECREF(read.exported);
  if (found == 0)
    return PyErr_Format(PyExc_TypeError, "it is no array");
  return found < 0 ? NULL : PyLong_FromVoidPtr(read.data);
}

PyDoc_STRVAR(run_doc,
             "run(op, /, **arguments)\n--\n\n"
             "Runs any op, with its arguments under the names that its problem line has.\n\n"
             "An output that is given as an array is written in place. The others are made in the\n"
             "inputs' library, on their device. Several outputs come as a named tuple.");

#define KEYWORDS(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL | METH_KEYWORDS

PyMethodDef run_functions[] = {
    {"set_up", set_up, METH_VARARGS, NULL},
    {"run", KEYWORDS(run), run_doc},
    {"describe", KEYWORDS(describe), NULL},
    {"address", address, METH_O, NULL},
    {0},
};
