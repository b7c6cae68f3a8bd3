/* What depends on the index's width, at 32 bits. */
#define KILN_INDEX_BITS 32
#include "layout/magic.h"
#include "layout/written.h"

TEST(magic_division_is_exact) {
  check_magic_division();
}

TEST(a_layout_past_the_index_is_a_fault) {
  CHECK_EQUAL(kiln_offset(layout_of("(46340,46340)"), 46340 * 46340 - 1), 46340 * 46340 - 1);
  CHECK_MENTIONS(kiln_layout_fault(KILN_TUPLE(46341, 46341), KILN_TUPLE(0, 0)), "overflows");
}
