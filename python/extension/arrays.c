#include "arrays.h"

/* The fields of kiln._arrays.Reader. */
enum { LIBRARY, EXCHANGE, HAS_BUFFER, EXPORT, IS_NEGATED, READ_ONLY };

/* No CPU instance gains from more than a cache line, so more would only multiply the plans. */
enum { CPU_ALIGNMENT = 64 };

static PyObject *reader_of_class;

void use_readers(PyObject *readers) {
  reader_of_class = Py_NewRef(readers);
}

/* Raises a ValueError that names the argument, and is -1. */
#define REFUSE(format, ...)                                                                        \
  (PyErr_Clear(), PyErr_Format(PyExc_ValueError, "%s " format, name, ##__VA_ARGS__), -1)
#define REFUSE_RANK(rank) REFUSE("has %d axes, and the limit is %d", rank, KILN_MAX_RANK)

static kiln_type type_with(int code, int bits) {
  for (kiln_type type = 1; kiln_type_is_valid(type); type++)
    if (kiln_type_bits(type) == bits && kiln_type_describe(type)->dlpack == code)
      return type;
  return KILN_NO_TYPE;
}

/* From counting bytes to counting the two elements in each. */
static int unpack_axis(const char *name, long axis, array *read) {
  const int rank = read->kind.rank;
  if (axis < -rank || axis >= rank)
    return REFUSE("has no axis %ld to hold pairs of 4-bit elements", axis);
  axis += axis < 0 ? rank : 0;
  if (read->strides[axis] != 1 && read->shape[axis] > 1)
    return REFUSE("needs a stride of 1 along axis %ld, which holds its 4-bit elements", axis);
  for (int i = 0; i < rank; i++)
    read->strides[i] = i == axis ? 1 : 2 * read->strides[i];
  read->shape[axis] *= 2;
  return 1;
}

static dlpack_device plain_device(dlpack_device device) {
  if (device.type == DLPACK_CPU || device.type == DLPACK_CUDA_HOST ||
      device.type == DLPACK_ROCM_HOST)
    return (dlpack_device){DLPACK_CPU, 0};
  return device.type == DLPACK_CUDA_MANAGED ? (dlpack_device){DLPACK_CUDA, device.index} : device;
}

static int read_tensor(const char *name, const dlpack_tensor *tensor, array *read) {
  if (tensor->rank > KILN_MAX_RANK)
    return REFUSE_RANK(tensor->rank);
  const bool pairs = tensor->bits == 4 && tensor->lanes == 2;
  read->kind = (struct array_kind){.type = type_with(tensor->code, tensor->bits),
                                   .rank = tensor->rank,
                                   .device = plain_device(tensor->device)};
  if (read->kind.type == KILN_NO_TYPE || (tensor->lanes != 1 && !pairs))
    return REFUSE("has a type that Kiln lacks: %d bits of DLPack's code %d", tensor->bits,
                  tensor->code);
  read->data = tensor->data ? tensor->data + tensor->byte_offset : NULL;
  int64_t packed = 1;
  int nearest = tensor->rank - 1;
  for (int i = tensor->rank - 1; i >= 0; i--) {
    read->shape[i] = tensor->shape[i];
    read->strides[i] = tensor->strides ? tensor->strides[i] : packed;
    packed *= tensor->shape[i];
    nearest = read->strides[i] == 1 && read->shape[i] > 1 ? i : nearest;
  }
  return pairs ? unpack_axis(name, nearest, read) : 1;
}

/* The capsule keeps its name, so it frees the tensor itself. */
static int read_capsule(const char *name, PyObject *capsule, array *read) {
  if (PyCapsule_IsValid(capsule, "dltensor"))
    return read_tensor(name, PyCapsule_GetPointer(capsule, "dltensor"), read);
  const dlpack_versioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
  if (!managed)
    return -1;
  if (managed->major != DLPACK_MAJOR)
    return REFUSE("uses DLPack %u, and Kiln reads version %d", managed->major, DLPACK_MAJOR);
  read->read_only |= (managed->flags & DLPACK_READ_ONLY) != 0;
  return read_tensor(name, &managed->tensor, read);
}

static kiln_type type_of_format(const char *format, Py_ssize_t bytes) {
  /* By DLPack's codes. */
  static const char *const letters[] = {"bhilq", "BHILQ", "efd", "", "", "", "?"};
  format += format[0] == '=' || format[0] == '<';
  for (int code = 0; format[0] && !format[1] && code < (int)(sizeof letters / sizeof *letters);
       code++)
    if (strchr(letters[code], format[0]))
      return type_with(code, 8 * (int)bytes);
  return KILN_NO_TYPE;
}

/* Before version 2.1, NumPy's DLPack refuses read-only arrays. Its buffers take them, and are
 * quicker. Returns 0 for an array that needs its library's `export`. */
static int read_buffer(const char *name, PyObject *object, array *read) {
  Py_buffer view;
  if (PyObject_GetBuffer(object, &view, PyBUF_RECORDS_RO) < 0) {
    PyErr_Clear();
    return 0;
  }
  read->kind = (struct array_kind){.type = type_of_format(view.format, view.itemsize),
                                   .rank = view.ndim,
                                   .device = {DLPACK_CPU, 0}};
  read->data = view.buf;
  read->read_only = view.readonly;
  int found = view.ndim > KILN_MAX_RANK ? REFUSE_RANK(view.ndim) : read->kind.type != KILN_NO_TYPE;
  for (int i = 0; found > 0 && i < view.ndim; i++) {
    read->shape[i] = view.shape[i];
    read->strides[i] = view.strides[i] / view.itemsize;
    if (view.strides[i] % view.itemsize != 0 && view.shape[i] > 1)
      found = REFUSE("has a stride that is no whole number of elements");
  }
  PyBuffer_Release(&view);
  return found;
}

/* NOLINTBEGIN(misc-no-recursion): a Typed holds an array, and Python bounds the depth */
static int read_any(const char *name, PyObject *object, array *read);

/* A kiln.Typed: an array, the type that its bits really have, and an axis for 4-bit types. */
static int read_typed(const char *name, PyObject *typed, array *read) {
  PyObject *inner = NULL;
  const char *type_name = NULL;
  long axis = 0;
  if (!PyArg_ParseTuple(typed, "Osl", &inner, &type_name, &axis) ||
      Py_EnterRecursiveCall(" in a Typed"))
    return -1;
  const int found = read_any(name, inner, read);
  Py_LeaveRecursiveCall();
  if (found <= 0)
    return found < 0 ? -1 : REFUSE("is a Typed that holds no array");
  const kiln_type type = kiln_type_from_name(type_name);
  if (type == KILN_NO_TYPE)
    return REFUSE("has the unknown type \"%s\"", type_name);
  const int bits = kiln_type_bits(type), stored = kiln_type_bits(read->kind.type);
  if (stored != (bits == 4 ? 8 : bits))
    return REFUSE("has elements of %d bits, which cannot be read as %s", stored, type_name);
  read->kind.type = type;
  return bits == 4 ? unpack_axis(name, axis, read) : 1;
}

static int read_exported(const char *name, PyObject *export, PyObject *object, array *read) {
  PyObject *made = PyObject_CallFunction(export, "sO", name, object);
  if (!made)
    return -1;
  const int found =
      PyTuple_Check(made) ? read_typed(name, made, read) : read_capsule(name, made, read);
  /* An inner array's capsule holds its memory, and the caller holds the Typed. */
  if (read->exported)
    Py_DECREF(made);
  else
    read->exported = made;
  return found;
}

static int check_not_negated(const char *name, PyObject *is_negated, PyObject *object) {
  PyObject *answer = PyObject_CallFunctionObjArgs(is_negated, object, NULL);
  const bool failed = !answer, negated = answer == Py_True;
  Py_XDECREF(answer);
  if (negated)
    return REFUSE("is a negated view: give its resolve_neg()");
  return failed ? -1 : 0;
}

static int read_any(const char *name, PyObject *object, array *read) {
  PyObject *reader = PyObject_GetItem(reader_of_class, (PyObject *)Py_TYPE(object));
  if (!reader)
    return -1;
  Py_DECREF(reader); /* the map keeps it */
  if (reader == Py_None)
    return 0;
  read->object = object;
  read->read_only = PyTuple_GetItem(reader, READ_ONLY) == Py_True;
  read->library = PyTuple_GetItem(reader, LIBRARY);
  PyObject *is_negated = PyTuple_GetItem(reader, IS_NEGATED),
           *capsule = PyTuple_GetItem(reader, EXCHANGE);
  if (is_negated != Py_None && check_not_negated(name, is_negated, object) < 0)
    return -1;
  const dlpack_exchange *api =
      capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
  if (api && api->major == DLPACK_MAJOR && api->view) {
    dlpack_tensor tensor;
    read->exchange = api;
    return api->view(object, &tensor) == 0 ? read_tensor(name, &tensor, read)
                                           : REFUSE("is not a dense array in memory");
  }
  const int found =
      PyTuple_GetItem(reader, HAS_BUFFER) == Py_True ? read_buffer(name, object, read) : 0;
  return found ? found : read_exported(name, PyTuple_GetItem(reader, EXPORT), object, read);
}
/* NOLINTEND(misc-no-recursion) */

int read_array(const char *name, PyObject *object, array *read) {
  read->exported = NULL;
  read->exchange = NULL;
  const int found = read_any(name, object, read);
  if (found <= 0)
    return found;
  for (int i = 0; i < read->kind.rank; i++) {
    if (read->strides[i] < 0 && read->shape[i] > 1)
      return REFUSE("has a negative stride along axis %d: give a copy of it", i);
    read->strides[i] = read->strides[i] < 0 ? 0 : read->strides[i];
  }
  const bool aligned =
      read->kind.device.type == DLPACK_CPU && (uintptr_t)read->data % CPU_ALIGNMENT == 0;
  read->kind.offset = aligned ? 0 : (int32_t)kiln_offset_of(read->data, read->kind.type);
  return 1;
}
