/* What the planners of casts to and from 4-bit types share. */
#ifndef KILN_ELEMENTWISE_NIBBLES_PLANNING_H
#define KILN_ELEMENTWISE_NIBBLES_PLANNING_H

#include "common/cost.h"
#include "elementwise/planning.h"

static inline bool casts_nibbles(const problem_form *form, kiln_why *why) {
  KILN_REQUIRE(kiln_type_bits(form->tensor[0].type) == 4 ||
                   kiln_type_bits(form->tensor[1].type) == 4,
               "neither tensor has a 4-bit type");
  return true;
}

static inline double cast_bytes(const problem_form *form) {
  return (double)form->elements *
         (kiln_type_bits(form->tensor[0].type) + kiln_type_bits(form->tensor[1].type)) / 8;
}

#endif
