#include "io/npy.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/save.h"
#include "kiln/check/elements.h"
#include "kiln/check/values.h"

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, MOST_HEADER_BYTES = 1 << 16, HEADER_ALIGNMENT = 64 };

/* The header is a Python dictionary with three keys. */
static const char *value_of(const char *header, const char *key) {
  const char *at = strstr(header, key);
  at = at ? strchr(at, ':') : NULL;
  return at ? at + 1 + strspn(at + 1, " ") : NULL;
}

static outcome parse_descr(const char *at, npy_array *array) {
  if (*at != '\'' && *at != '"')
    return FAIL(BAD_INPUT, "it holds records, not plain numbers");
  snprintf(array->descr, sizeof array->descr, "%.*s", (int)strcspn(at + 1, "'\""), at + 1);
  const char *code = array->descr + strspn(array->descr, "<>|=");
  const char *const readable[] = {"f2", "f4", "f8", "i1", "i2", "i4",
                                  "i8", "u1", "u2", "u4", "u8", "b1"};
  for (size_t i = 0; i < sizeof readable / sizeof readable[0]; i++)
    array->size = strcmp(code, readable[i]) == 0 ? code[1] - '0' : array->size;
  if (array->size == 0)
    return FAIL(BAD_INPUT, "its dtype '%s' is no float, integer or bool of up to 8 bytes",
                array->descr);
  array->kind = code[0];
  array->big_endian = array->descr[0] == '>';
  for (kiln_type type = 1; type <= KILN_TYPE_COUNT; type++)
    array->type = strcmp(kiln_type_describe(type)->numpy, code) == 0 ? type : array->type;
  return SUCCEEDED;
}

static outcome parse_shape(const char *at, npy_array *array) {
  if (*at++ != '(')
    return FAIL(BAD_INPUT, "its header's shape is no tuple");
  for (at += strspn(at, " "); *at != ')'; at += strspn(at, "L, ")) {
    if (!isdigit((unsigned char)*at))
      return FAIL(BAD_INPUT, "its header's shape is damaged at \"%.10s\"", at);
    if (array->rank == KILN_MAX_RANK)
      return FAIL(BAD_INPUT, "its rank passes the limit of %d axes", KILN_MAX_RANK);
    char *end = NULL;
    array->shape[array->rank++] = strtoll(at, &end, 10);
    at = end;
  }
  return SUCCEEDED;
}

/* `bytes` gets the size of the data. */
static outcome parse_header(const char *header, npy_array *array, int64_t *bytes) {
  const char *descr = value_of(header, "descr"), *order = value_of(header, "fortran_order");
  const char *shape = value_of(header, "shape");
  if (!descr || !order || !shape)
    return FAIL(BAD_INPUT, "its header has no '%s'",
                !descr   ? "descr"
                : !order ? "fortran_order"
                         : "shape");
  const bool fortran = strncmp(order, "True", strlen("True")) == 0;
  if (!fortran && strncmp(order, "False", strlen("False")) != 0)
    return FAIL(BAD_INPUT, "its header's fortran_order is neither True nor False");
  TRY(parse_descr(descr, array));
  TRY(parse_shape(shape, array));
  *bytes = array->size;
  for (int i = 0; i < array->rank; i++) {
    const int axis = fortran ? i : array->rank - 1 - i;
    array->strides[axis] = *bytes;
    if (__builtin_mul_overflow(*bytes, array->shape[axis], bytes))
      return FAIL(BAD_INPUT, "its shape overflows 64 bits");
  }
  return SUCCEEDED;
}

static outcome read_header(FILE *file, npy_array *array, int64_t *bytes) {
  unsigned char start[MAGIC_BYTES + 2], size[4] = {0};
  const size_t got = fread(start, 1, sizeof start, file);
  if (ferror(file))
    return FAIL(BAD_INPUT, "%s", strerror(errno));
  if (memcmp(start, magic, got < MAGIC_BYTES ? got : MAGIC_BYTES) != 0)
    return FAIL(BAD_INPUT, "it is no .npy file: it does not start with NumPy's magic string");
  if (got < sizeof start)
    return FAIL(BAD_INPUT, "the file is cut off: it has only %zu bytes", got);
  const int version = start[MAGIC_BYTES];
  if (version < 1 || version > 3)
    return FAIL(BAD_INPUT, "its format version is %d, not 1, 2 or 3", version);
  const bool sized = fread(size, version == 1 ? 2 : 4, 1, file) == 1;
  const size_t length = size[0] | size[1] << 8 | (size_t)size[2] << 16 | (size_t)size[3] << 24;
  if (length > MOST_HEADER_BYTES)
    return FAIL(BAD_INPUT, "its header passes the limit of %d bytes", MOST_HEADER_BYTES);
  char *header = allocate(length + 1, 1);
  const outcome result = sized && fread(header, 1, length, file) == length
                             ? parse_header(header, array, bytes)
                             : FAIL(BAD_INPUT, "the file is cut off in its header");
  free(header);
  return result;
}

static outcome read_array(FILE *file, npy_array *array) {
  int64_t bytes = 0;
  TRY(read_header(file, array, &bytes));
  /* Look before allocating: a damaged header may promise terabytes. */
  struct stat status;
  int64_t present = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode)
                        ? status.st_size - ftell(file)
                        : bytes;
  if (present >= bytes) {
    array->data = allocate((size_t)bytes, 1);
    present = (int64_t)fread(array->data, 1, (size_t)bytes, file);
  }
  if (present < bytes)
    return FAIL(BAD_INPUT,
                "the file is cut off: its shape needs %" PRId64
                " bytes of data, and it has %" PRId64,
                bytes, present);
  return SUCCEEDED;
}

outcome npy_read(const char *path, npy_array *array) {
  *array = (npy_array){0};
  FILE *file = fopen(path, "rb");
  const outcome result = file ? read_array(file, array) : FAIL(BAD_INPUT, "%s", strerror(errno));
  if (file)
    fclose(file);
  if (result == SUCCEEDED)
    return result;
  npy_free(array);
  return FAIL(result, "%s: %s", path, last_failure());
}

void npy_free(npy_array *array) {
  free(array->data);
  array->data = NULL;
}

static bool convert(const npy_array *array, const unsigned char *from, kiln_type type, void *to,
                    int64_t at) {
  uint64_t code = 0;
  for (int i = 0; i < array->size; i++)
    code = code << 8 | from[array->big_endian ? i : array->size - 1 - i];
  if (array->kind == 'f') {
    kiln_any_element number = {0};
    kiln_write_code(array->type, &number, 0, code);
    return kiln_write_value(type, to, at, kiln_read_value(array->type, &number, 0));
  }
  const int unused = 64 - 8 * array->size;
  if (array->kind == 'i')
    return kiln_write_integer(type, to, at, (int64_t)(code << unused) >> unused);
  return kiln_write_magnitude(type, to, at, false, array->kind == 'b' ? code != 0 : code);
}

void npy_convert(const npy_array *array, const int64_t *coord, kiln_type type, void *to,
                 int64_t at) {
  const unsigned char *from = array->data;
  for (int i = 0; i < array->rank; i++)
    from += coord[i] * array->strides[i];
  convert(array, from, type, to, at);
}

static double converted(const npy_array *array, int64_t index, kiln_type type) {
  kiln_any_element number = {0};
  convert(array, array->data + index * array->size, type, &number, 0);
  return kiln_read_value(type, &number, 0);
}

void npy_warn_of_range(const npy_array *array, kiln_type type, const char *name) {
  if (kiln_type_holds(type, array->type))
    return;
  int64_t elements = 1, outside = 0, first = 0;
  for (int i = 0; i < array->rank; i++)
    __builtin_mul_overflow(elements, array->shape[i], &elements); /* only on the way to a 0 */
  kiln_any_element unused = {0};
  for (int64_t i = 0; i < elements; i++)
    if (!convert(array, array->data + i * array->size, type, &unused, 0) && outside++ == 0)
      first = i;
  if (outside > 0)
    fprintf(stderr,
            "kiln: %s: %" PRId64 " of %" PRId64
            " values %s out of range for %s: the first, %.10g, becomes %.10g\n",
            name, outside, elements, outside == 1 ? "is" : "are", kiln_type_name(type),
            converted(array, first, KILN_F64), converted(array, first, type));
}

/* The type that a tensor is saved as. */
static kiln_type saved_type(kiln_type type) {
  if (*kiln_type_describe(type)->numpy)
    return type;
  return kiln_type_is_float(type) ? KILN_F32 : KILN_I8;
}

static void write_array(FILE *file, const kiln_operand *tensor, const void *first) {
  const kiln_type type = saved_type(tensor->type);
  char header[512];
  int length =
      snprintf(header, sizeof header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
               kiln_type_size(type) == 1 ? '|' : '<', kiln_type_describe(type)->numpy);
  for (int i = 0; i < tensor->rank; i++)
    length += snprintf(header + length, sizeof header - (size_t)length, "%s%" PRId64 "%s",
                       i ? ", " : "", tensor->shape[i], tensor->rank == 1 ? "," : "");
  length += snprintf(header + length, sizeof header - (size_t)length, "), }");
  const int start = MAGIC_BYTES + 4;
  const int padded =
      (start + length + HEADER_ALIGNMENT) / HEADER_ALIGNMENT * HEADER_ALIGNMENT - start;
  fprintf(file, "%s%c%c%c%c%-*s\n", magic, 1, 0, padded & 0xff, padded >> 8, padded - 1, header);

  kiln_walk row_major = {.tensor = tensor};
  for (int i = 0; i < tensor->rank; i++)
    row_major.axis[i] = tensor->rank - 1 - i;
  void *batch = allocate(KILN_WALK_BATCH, sizeof(kiln_any_element));
  kiln_element at = {0};
  for (int64_t done = 0, count = 0; done < tensor->elements; done += count) {
    for (count = 0; count < KILN_WALK_BATCH && done + count < tensor->elements;
         kiln_walk_on(&row_major, &at)) {
      if (kiln_type_is_integer(type))
        kiln_write_integer(type, batch, count++, kiln_read_integer(tensor->type, first, at.offset));
      else
        kiln_write_value(type, batch, count++, kiln_read_value(tensor->type, first, at.offset));
    }
    fwrite(batch, (size_t)kiln_type_size(type), (size_t)count, file);
  }
  free(batch);
}

outcome npy_write(const char *path, const kiln_operand *tensor, const void *first_element) {
  draft out;
  TRY(draft_open(path, &out));
  write_array(out.file, tensor, first_element);
  return draft_commit(&out);
}
