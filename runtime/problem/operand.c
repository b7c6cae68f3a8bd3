/* One tensor of a problem: checking it, and its order in memory. */
#include <string.h>

#include "kiln/op.h"
#include "text.h"

/* Saturates at KILN_MAX_ELEMENTS. */
static int64_t capped_product(int64_t a, int64_t b) {
  int64_t product = 0;
  const bool fits = !__builtin_mul_overflow(a, b, &product) && product < KILN_MAX_ELEMENTS;
  return fits ? product : KILN_MAX_ELEMENTS;
}

void kiln_packed_strides(int rank, const int64_t *shape, const int64_t *order, int64_t *strides) {
  int64_t stride = 1;
  for (int i = rank - 1; i >= 0; i--) {
    const int64_t axis = order ? order[i] : i;
    strides[axis] = stride;
    stride = capped_product(stride, shape[axis] > 1 ? shape[axis] : 1);
  }
}

static kiln_status measure(kiln_operand *operand) {
  const char *name = operand->name;
  int64_t room = 1, last = 0;
  bool empty = false;
  for (int i = 0; i < operand->rank; i++) {
    const int64_t size = operand->shape[i], stride = operand->strides[i];
    KILN_CHECK(size >= 0, "%s: axis %d has the negative size %" PRId64, name, i, size);
    KILN_CHECK(stride >= 0, "%s: axis %d has the negative stride %" PRId64, name, i, stride);
    empty |= size == 0;
    room = capped_product(room, size > 0 ? size : 1);
    last += capped_product(size > 0 ? size - 1 : 0, stride);
  }
  KILN_CHECK(room < KILN_MAX_ELEMENTS && last < KILN_MAX_ELEMENTS,
             "%s is too large: its size or its span overflows the limit of 2^56 elements", name);
  operand->elements = empty ? 0 : room;
  operand->span = empty ? 0 : last + 1;
  return KILN_OK;
}

/* Two 4-bit elements share a byte, and a pointer cannot name the second. */
static kiln_status check_nibbles(const kiln_operand *operand) {
  bool adjoins = operand->elements <= 1;
  for (int i = 0; i < operand->rank; i++)
    adjoins |= operand->strides[i] == 1;
  KILN_CHECK(adjoins,
             "%s is %s, whose elements go two to a byte, but none of its axes has a stride of 1",
             operand->name, kiln_type_name(operand->type));
  KILN_CHECK(operand->offset % 2 == 0, "%s is %s, so the odd offset %" PRId64 " lies within a byte",
             operand->name, kiln_type_name(operand->type), operand->offset);
  return KILN_OK;
}

kiln_status kiln_operand_from(const char *name, const kiln_tensor_desc *desc,
                              kiln_operand *operand) {
  KILN_CHECK_RESERVED(desc, name);
  KILN_CHECK(kiln_type_is_valid(desc->type), "%s: %d is not a tensor's type", name,
             (int)desc->type);
  KILN_CHECK(desc->rank >= 0 && desc->rank <= KILN_MAX_RANK, "%s: rank %d is outside 0 to %d", name,
             desc->rank, KILN_MAX_RANK);
  KILN_CHECK(desc->rank == 0 || desc->shape, "%s has rank %d but no shape", name, desc->rank);
  KILN_CHECK(desc->offset >= 0 && desc->offset < KILN_MAX_ELEMENTS,
             "%s: the offset %" PRId64 " is outside 0 to 2^56", name, desc->offset);
  *operand = (kiln_operand){
      .name = name, .type = desc->type, .rank = desc->rank, .offset = desc->offset, .same_as = -1};
  for (int i = 0; i < desc->rank; i++) {
    operand->shape[i] = desc->shape[i];
    operand->strides[i] = desc->strides ? desc->strides[i] : 0;
  }
  if (!desc->strides)
    kiln_packed_strides(operand->rank, operand->shape, NULL, operand->strides);
  KILN_TRY(measure(operand));
  return kiln_type_bits(operand->type) == 4 ? check_nibbles(operand) : KILN_OK;
}

bool kiln_is_described(const kiln_tensor_desc *desc) {
  return desc->type != KILN_NO_TYPE || desc->shape || desc->same_as;
}

kiln_tensor_desc kiln_completed(const kiln_tensor_desc *desc, const kiln_operand *inferred) {
  kiln_tensor_desc whole = *desc;
  if (whole.type == KILN_NO_TYPE)
    whole.type = inferred->type;
  if (whole.rank == 0 && !whole.shape) {
    whole.rank = inferred->rank;
    whole.shape = inferred->shape;
    whole.strides = whole.strides ? whole.strides : inferred->strides;
  }
  return whole;
}

void kiln_memory_order(const kiln_operand *operand, int64_t order[KILN_MAX_RANK]) {
  /* An axis of size 1 shares its stride with the axis outside it. */
  for (int axis = 0; axis < operand->rank; axis++) {
    const int64_t stride = operand->strides[axis];
    int at = axis;
    for (; at > 0; at--) {
      const int64_t before = order[at - 1];
      const bool passes = operand->shape[before] <= 1 && operand->shape[axis] > 1;
      if (operand->strides[before] > stride || (operand->strides[before] == stride && !passes))
        break;
      order[at] = before;
    }
    order[at] = axis;
  }
}

kiln_operand kiln_packed_like(const kiln_operand *tensor) {
  kiln_operand packed = {.type = tensor->type, .rank = tensor->rank};
  bool broadcast = false;
  for (int i = 0; i < tensor->rank; i++) {
    packed.shape[i] = tensor->shape[i];
    broadcast |= tensor->shape[i] > 1 && tensor->strides[i] == 0;
  }
  int64_t order[KILN_MAX_RANK] = {0};
  kiln_memory_order(tensor, order);
  kiln_packed_strides(packed.rank, packed.shape, broadcast ? NULL : order, packed.strides);
  return packed;
}

bool kiln_same_shape(const kiln_operand *a, const kiln_operand *b) {
  return a->rank == b->rank && memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) == 0;
}

bool kiln_is_permutation(const int64_t *axes, int count) {
  unsigned seen = 0;
  for (int i = 0; i < count; i++)
    seen |= axes[i] >= 0 && axes[i] < count ? 1U << axes[i] : 0;
  return seen == (1U << count) - 1;
}

int64_t kiln_stride_from_end(const kiln_operand *tensor, int back) {
  const int axis = tensor ? tensor->rank - back : -1;
  return axis >= 0 && tensor->shape[axis] != 1 ? tensor->strides[axis] : 0;
}

int64_t kiln_element_offset(const kiln_operand *tensor, int64_t index) {
  int64_t offset = 0;
  for (int axis = tensor->rank - 1; axis >= 0; index /= tensor->shape[axis--])
    offset += index % tensor->shape[axis] * tensor->strides[axis];
  return offset;
}

int kiln_alignment_of(const kiln_operand *operand) {
  const int past = (int)(kiln_type_bytes(operand->type, operand->offset) % KILN_ALIGNMENT);
  return past ? past & -past : KILN_ALIGNMENT;
}

kiln_shape_text kiln_show_shape(int rank, const int64_t *shape) {
  kiln_shape_text shown = {""};
  kiln_append_text(shown.text, sizeof shown.text, rank == 0 ? "scalar" : "");
  kiln_append_integers(shown.text, sizeof shown.text, shape, rank, 'x');
  return shown;
}

kiln_shape_text kiln_show_integers(int count, const int64_t *values) {
  kiln_shape_text shown = {""};
  kiln_append_text(shown.text, sizeof shown.text, count == 0 ? "none" : "");
  kiln_append_integers(shown.text, sizeof shown.text, values, count, ',');
  return shown;
}
