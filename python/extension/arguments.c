#include "arguments.h"

static PyObject *convert, *planned;

void use_settings(PyObject *to_setting, PyObject *planned_numbers) {
  convert = Py_NewRef(to_setting);
  planned = Py_NewRef(planned_numbers);
}

static bool is_setting(PyObject *value) {
  if (!PyTuple_CheckExact(value))
    return PyUnicode_CheckExact(value) || PyFloat_CheckExact(value) || PyLong_CheckExact(value) ||
           PyBool_Check(value);
  for (Py_ssize_t i = 0; i < PyTuple_Size(value); i++)
    if (!PyLong_CheckExact(PyTuple_GetItem(value, i)))
      return false;
  return true;
}

static bool read_argument(argument *one) {
  if (is_setting(one->given)) {
    one->setting = Py_NewRef(one->given);
    return true;
  }
  const int found = read_array(one->text, one->given, &one->array);
  if (found == 0)
    one->setting = PyObject_CallFunctionObjArgs(convert, one->name, one->given, NULL);
  return found > 0 || one->setting;
}

bool has_streams(const array *of) {
  PyObject *answer = PyObject_GetAttrString(of->library, "has_streams");
  Py_XDECREF(answer);
  return answer == Py_True;
}

/* It is the first array, unless only a later one's library has streams. */
static bool choose_lead(arguments *read) {
  const argument *first = NULL;
  for (const argument *one = read->at; one < read->at + read->count; one++) {
    if (one->setting)
      continue;
    first = first ? first : one;
    const dlpack_device device = one->array.kind.device, usual = first->array.kind.device;
    if (device.type != usual.type || device.index != usual.index)
      return PyErr_Format(PyExc_ValueError, "%s and %s are on different devices", first->text,
                          one->text);
    if (!read->lead || (one->array.library != read->lead->library && !has_streams(read->lead) &&
                        has_streams(&one->array)))
      read->lead = &one->array;
  }
  return read->lead || PyErr_Format(PyExc_ValueError, "no argument is an array");
}

bool read_arguments(PyObject *const *values, PyObject *names, arguments *read) {
  const Py_ssize_t count = names ? PyTuple_Size(names) : 0;
  read->count = 0;
  read->lead = NULL;
  for (Py_ssize_t i = 0; i < count; i++) {
    if (values[i] == Py_None)
      continue;
    if (read->count == MOST_KEYS)
      return PyErr_Format(PyExc_ValueError, "a problem has at most %d keys", MOST_KEYS);
    argument *one = &read->at[read->count++];
    one->setting = one->array.exported = NULL;
    one->given = values[i];
    one->name = PyTuple_GetItem(names, i);
    one->text = PyUnicode_AsUTF8AndSize(one->name, NULL);
    if (!one->text || !read_argument(one))
      return false;
  }
  return choose_lead(read);
}

void release_arguments(arguments *read) {
  for (int i = 0; i < read->count; i++) {
    Py_XDECREF(read->at[i].setting);
    Py_XDECREF(read->at[i].array.exported);
  }
}

/* A longer key is of no valid line. */
typedef struct key {
  size_t size;
  char bytes[16384];
} key;

static void add(key *to, const void *bytes, size_t size) {
  if (to->size + size <= sizeof to->bytes)
    memcpy(to->bytes + to->size, bytes, size);
  to->size += size;
}

/* Each part starts with its kind and one number, which is its length if more follows. */
static void add_part(key *to, char kind, int64_t number) {
  add(to, &kind, 1);
  add(to, &number, sizeof number);
}

static void add_text(key *to, PyObject *text) {
  Py_ssize_t size = 0;
  const char *bytes = PyUnicode_AsUTF8AndSize(text, &size);
  add_part(to, 's', size);
  if (bytes)
    add(to, bytes, (size_t)size);
}

/* A scalar may change from run to run. But with integer data, its value decides the arithmetic. */
static void add_float(key *to, const argument *one, bool has_float_data) {
  const bool may_change = has_float_data && PySet_Contains(planned, one->name) != 1;
  const double value = may_change ? 0 : PyFloat_AsDouble(one->setting);
  add_part(to, may_change ? 'r' : 'f', sizeof value);
  add(to, &value, sizeof value);
}

static void add_setting(key *to, const argument *one, bool has_float_data) {
  PyObject *value = one->setting;
  if (PyUnicode_CheckExact(value)) {
    add_text(to, value);
  } else if (PyFloat_CheckExact(value)) {
    add_float(to, one, has_float_data);
  } else if (PyTuple_CheckExact(value)) {
    add_part(to, 't', PyTuple_Size(value));
    for (Py_ssize_t i = 0; i < PyTuple_Size(value); i++)
      add_part(to, 'i', PyLong_AsLongLong(PyTuple_GetItem(value, i)));
  } else {
    add_part(to, PyBool_Check(value) ? 'b' : 'i', PyLong_AsLongLong(value));
  }
}

PyObject *key_of(PyObject *op, const arguments *read) {
  bool has_float_data = false;
  for (const argument *one = read->at; one < read->at + read->count; one++)
    has_float_data |= !one->setting && kiln_type_is_float(one->array.kind.type);
  key made;
  made.size = 0;
  add_text(&made, op);
  add_part(&made, 'l', (intptr_t)read->lead->library);
  for (const argument *one = read->at; one < read->at + read->count; one++) {
    add_text(&made, one->name);
    if (one->setting) {
      add_setting(&made, one, has_float_data);
      continue;
    }
    const array *data = &one->array;
    add(&made, "a", 1);
    add(&made, &data->kind, sizeof data->kind);
    add(&made, data->shape, sizeof *data->shape * (size_t)data->kind.rank);
    add(&made, data->strides, sizeof *data->strides * (size_t)data->kind.rank);
  }
  if (PyErr_Occurred())
    return PyErr_ExceptionMatches(PyExc_OverflowError)
               ? PyErr_Format(PyExc_ValueError, "an integer overflows 64 bits")
               : NULL;
  if (made.size > sizeof made.bytes)
    return PyErr_Format(PyExc_ValueError, "the arguments are too long for a problem's line");
  return PyBytes_FromStringAndSize(made.bytes, (Py_ssize_t)made.size);
}

PyObject *description_of(const arguments *read) {
  PyObject *all = PyDict_New();
  for (const argument *one = read->at; all && one < read->at + read->count; one++) {
    const array *data = &one->array;
    PyObject *value = one->setting ? Py_NewRef(one->setting)
                                   : Py_BuildValue("[sNNi]", kiln_type_name(data->kind.type),
                                                   tuple_of_sizes(data->shape, data->kind.rank),
                                                   tuple_of_sizes(data->strides, data->kind.rank),
                                                   data->kind.offset);
    if (!value || PyDict_SetItem(all, one->name, value) < 0)
      Py_CLEAR(all);
    Py_XDECREF(value);
  }
  return all;
}
