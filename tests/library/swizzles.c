/* What swizzles promise: every element keeps a place of its own, and columns avoid conflicts. */
#include "kiln/kernel/swizzle.h"
#include "support/test.h"

enum { ROWS = 64, MOST_BYTES = 512 };

TEST(a_swizzle_permutes_each_row) {
  for (int bytes = 16; bytes <= MOST_BYTES; bytes *= 2)
    for (int skew = 0; skew <= 8; skew += 8) {
      kiln_swizzle swizzle = kiln_swizzle_for(bytes / 2, 2);
      swizzle.rows_per_skew = skew;
      for (int i = 0; i < ROWS * bytes / 2; i++) {
        const int row = i % ROWS, column = i / ROWS, kept = kiln_swizzled(swizzle, row, column);
        CHECK(kept >= 0 && kept < bytes / 2 && kept % 8 == column % 8);
        CHECK_EQUAL(kiln_swizzled(swizzle, row, kept), column);
      }
    }
}

TEST(eight_rows_of_a_column_cover_the_banks) {
  for (int bytes = 16; bytes <= MOST_BYTES; bytes *= 2) {
    const kiln_shared_tile tile = {{ROWS, bytes}, 1, kiln_swizzle_for(bytes, 1)};
    for (int top = 0; top < ROWS; top += 8)
      for (int byte = 0; byte < bytes; byte += 16) {
        unsigned banks = 0;
        for (int row = top; row < top + 8; row++)
          banks |= 1U << kiln_shared_offset(tile, row, byte) % 128 / 16;
        CHECK_EQUAL(banks, 0xff);
      }
  }
}

/* TMA's modes of 32, 64 and 128 bytes fold 1, 2 and 3 bits of the address from bit 7 onto bit 4. */
TEST(narrow_rows_are_swizzled_as_tma_does) {
  for (int bytes = 32; bytes <= 128; bytes *= 2) {
    const kiln_shared_tile tile = {{bytes, ROWS}, 0, kiln_swizzle_for(bytes, 1)};
    for (int address = 0; address < ROWS * bytes; address++)
      CHECK_EQUAL(kiln_shared_offset(tile, address % bytes, address / bytes),
                  address ^ (address >> 7) % (bytes / 16) << 4);
  }
}
