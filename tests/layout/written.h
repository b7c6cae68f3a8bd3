/* Tuples, layouts and tensors from their text. */
#ifndef KILN_TESTS_LAYOUT_WRITTEN_H
#define KILN_TESTS_LAYOUT_WRITTEN_H

#include "kiln/layout.h"
#include "kiln/layout/text.h"
#include "support/test.h"

static inline kiln_tuple tuple_of(const char *text) {
  kiln_tuple tuple;
  CHECK_THAT(!kiln_parse_tuple(&text, &tuple), "no tuple, at \"%s\"", text);
  return tuple;
}

static inline kiln_layout layout_of(const char *text) {
  kiln_layout layout;
  CHECK_THAT(!kiln_parse_layout(&text, &layout), "no layout, at \"%s\"", text);
  return layout;
}

static inline kiln_cut cut_of(const char *text) {
  kiln_cut cut;
  CHECK_THAT(!kiln_parse_cut(&text, &cut), "no cut, at \"%s\"", text);
  return cut;
}

/* It has offsets, but no memory. */
static inline kiln_tensor tensor_of(const char *layout) {
  return kiln_tensor_of(NULL, 4, KILN_GLOBAL, layout_of(layout));
}

#endif
