/* Printing and parsing tuples, layouts and cuts, on the host. */
#ifndef KILN_LAYOUT_TEXT_H
#define KILN_LAYOUT_TEXT_H

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "kiln/layout/slice.h"

typedef struct kiln_layout_text {
  char text[2 * KILN_LEAVES * (2 * KILN_MAX_DEPTH + 21) + 2];
} kiln_layout_text;

/* Returns the end of the text. */
static inline char *kiln_put_tuple(char *to, kiln_tuple tuple) {
  *to = '\0';
  for (int i = 0; i < tuple.leaves && i < KILN_LEAVES; i++)
    to += sprintf(to, "%s%.*s%lld%.*s", i ? "," : "", kiln_opens(tuple, i), "(((((((((((((((",
                  (long long)tuple.at[i], kiln_closes(tuple, i), ")))))))))))))))");
  return to;
}

static inline kiln_layout_text kiln_show_tuple(kiln_tuple tuple) {
  kiln_layout_text shown;
  kiln_put_tuple(shown.text, tuple);
  return shown;
}

static inline kiln_layout_text kiln_show_layout(kiln_layout layout) {
  kiln_layout_text shown;
  char *end = kiln_put_tuple(shown.text, layout.shape);
  *end = ':';
  kiln_put_tuple(end + 1, kiln_strides(layout));
  return shown;
}

static inline const char *kiln_past_spaces(const char *at) {
  return at + strspn(at, " \t\r\n");
}

static inline bool kiln_accept(const char **at, char wanted) {
  *at = kiln_past_spaces(*at);
  const bool found = **at == wanted;
  *at += found;
  return found;
}

static inline kiln_fault kiln_scan_index(const char **at, kiln_index *value) {
  const char *digit = *at = kiln_past_spaces(*at);
  if (!isdigit((unsigned char)*digit))
    return *digit == '-' ? "a number is negative" : "expected a number or \"(\"";
  for (*value = 0; isdigit((unsigned char)*digit); digit++)
    if (__builtin_mul_overflow(*value, 10, value) ||
        __builtin_add_overflow(*value, *digit - '0', value))
      return "a number overflows the index type";
  *at = digit;
  return NULL;
}

/* Reads a tuple into cut->begin. With `ranges`, a leaf may be BEGIN:END. */
static inline kiln_fault kiln_scan_cut(const char **at, bool ranges, kiln_cut *cut) {
  kiln_tuple begin = {0};
  kiln_index end[KILN_LEAVES] = {0}, is_range[KILN_LEAVES] = {0};
  int depth = 0;
  do {
    if (begin.leaves == KILN_LEAVES)
      return "a tuple passes the limit of 8 leaves";
    const int leaf = begin.leaves++;
    for (; kiln_accept(at, '('); begin.opens += 1U << (4 * leaf))
      if (++depth > KILN_MAX_DEPTH)
        return "a tuple passes the limit of 15 levels";
    kiln_fault fault = kiln_scan_index(at, &begin.at[leaf]);
    is_range[leaf] = !fault && ranges && kiln_accept(at, ':');
    fault = is_range[leaf] ? kiln_scan_index(at, &end[leaf]) : fault;
    if (fault)
      return fault;
    for (; depth > 0 && kiln_accept(at, ')'); depth--)
      begin.closes += 1U << (4 * leaf);
  } while (depth > 0 && kiln_accept(at, ','));
  *cut = (kiln_cut){begin, begin, begin};
  memcpy(cut->end.at, end, sizeof end);
  memcpy(cut->is_range.at, is_range, sizeof is_range);
  return depth > 0 ? "expected \",\" or \")\"" : NULL;
}

static inline kiln_fault kiln_scan_end(const char **at, kiln_fault fault) {
  *at = kiln_past_spaces(*at);
  fault = kiln_demand(fault, **at != ',', "a tuple needs brackets around it");
  return kiln_demand(fault, **at == '\0', "unexpected text");
}

/* Each of these parses the whole of *at, and on a fault leaves *at where that was found. */

static inline kiln_fault kiln_parse_cut(const char **at, kiln_cut *cut) {
  return kiln_scan_end(at, kiln_scan_cut(at, true, cut));
}

static inline kiln_fault kiln_parse_tuple(const char **at, kiln_tuple *tuple) {
  kiln_cut read = {0};
  const kiln_fault fault = kiln_scan_end(at, kiln_scan_cut(at, false, &read));
  *tuple = read.begin;
  return fault;
}

/* SHAPE, which is column-major, or SHAPE:STRIDES. */
static inline kiln_fault kiln_parse_layout(const char **at, kiln_layout *layout) {
  kiln_cut shape = {0}, strides = {0};
  kiln_fault fault = kiln_scan_cut(at, false, &shape);
  const bool strided = !fault && kiln_accept(at, ':');
  fault = kiln_scan_end(at, strided ? kiln_scan_cut(at, false, &strides) : fault);
  fault =
      fault ? fault
            : kiln_layout_fault(shape.begin, strided ? strides.begin : kiln_filled(shape.begin, 0));
  if (fault)
    return fault;
  *layout = strided ? kiln_layout_of(shape.begin, strides.begin) : kiln_column_major(shape.begin);
  /* Implied strides are held to the same limits as written ones. */
  return kiln_layout_fault(shape.begin, kiln_strides(*layout));
}

#endif
