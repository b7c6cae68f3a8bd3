/* Known values and known faults. The offsets of the first four tests follow those that Composable
 * Kernel's wrapper tests assert (ROCm/composable_kernel, MIT). */
#include "layout/written.h"

/* The tensor's offsets must be those of a flat layout, counted from `first`. */
static void check_offsets(kiln_tensor tensor, int first, const char *flat) {
  const kiln_layout wanted = layout_of(flat);
  CHECK_THAT(!tensor.fault, "%s", tensor.fault);
  CHECK_EQUAL(kiln_size(tensor.shape), kiln_size(wanted.shape));
  for (int i = 0; i < kiln_size(wanted.shape); i++) {
    int64_t offset = first, rest = i;
    for (int leaf = 0; leaf < wanted.shape.leaves; rest /= wanted.shape.at[leaf++])
      offset += rest % wanted.shape.at[leaf] * wanted.stride[leaf];
    CHECK(kiln_locate_index(&tensor, i).valid);
    CHECK_EQUAL(kiln_locate_index(&tensor, i).offset, offset);
  }
}

TEST(offsets) {
  check_offsets(tensor_of("(4,3)"), 0, "12:1");
  check_offsets(tensor_of("((2,3),4,3):((2,4),12,48)"), 0, "72:2");
  const kiln_layout nested = layout_of("((2,3),(4,3)):((2,4),(48,12))");
  check_offsets(KILN_TENSOR((int *)NULL, KILN_GLOBAL, nested), 0, "(6,4,3):(2,48,12)");
  CHECK_EQUAL(kiln_offset(nested, 71), 178);
  const char *const same[] = {"47", "(5,7)", "((1,2),7)", "(5,(3,1))", "((1,2),(3,1))"};
  for (int i = 0; i < COUNT(same); i++) {
    CHECK(!kiln_coord_fault(nested.shape, tuple_of(same[i])));
    CHECK_EQUAL(kiln_offset_at(nested, tuple_of(same[i])), 166);
  }
}

TEST(size_rank_depth_and_modes) {
  const kiln_tuple shape = KILN_NEST(KILN_NEST(KILN_TUPLE(2, 2), kiln_int(3)), KILN_TUPLE(4, 3));
  CHECK_TEXT(kiln_show_tuple(shape).text, "(((2,2),3),(4,3))");
  CHECK_EQUAL(kiln_size(shape), 144);
  CHECK_EQUAL(kiln_modes(shape), 2);
  CHECK_EQUAL(kiln_depth(shape), 3);
  CHECK_EQUAL(kiln_size(kiln_mode(shape, 0)), 12);
  CHECK_EQUAL(kiln_size(kiln_mode(shape, 1)), 12);
  CHECK_EQUAL(kiln_modes(kiln_int(7)), 1);
  CHECK_EQUAL(kiln_depth(kiln_int(7)), 0);
  const kiln_layout layout = kiln_column_major(shape);
  CHECK_TEXT(kiln_show_layout(kiln_sublayout(layout, 1)).text, "(4,3):(12,48)");
  CHECK_TEXT(kiln_show_layout(kiln_sublayout(kiln_sublayout(layout, 0), 1)).text, "3:4");
  CHECK_TEXT(kiln_show_layout(kiln_coalesce(layout)).text, "144:1");
  CHECK(!kiln_well_formed(kiln_mode(shape, 2)));
}

TEST(slices) {
  const kiln_tensor whole = tensor_of("((2,2),2):((1,2),4)");
  check_offsets(kiln_slice(whole, cut_of("((1,0:2),0:2)")), 1, "4:2");
  check_offsets(kiln_slice(whole, cut_of("((1,1:2),1:2)")), 7, "1");
  check_offsets(kiln_slice(whole, cut_of("((1,1),0:2)")), 3, "2:4");
  CHECK_EQUAL(kiln_modes(kiln_slice(whole, cut_of("((1,1),0:2)")).shape), 1);
  check_offsets(kiln_slice(whole, KILN_CUT(kiln_only(2), kiln_between(0, 2))), 2, "2:4");
  check_offsets(kiln_slice(whole, cut_of("(2:4,1)")), 6, "2:1");
}

TEST(partitions_and_tiles) {
  const kiln_tensor whole = tensor_of("((16,4),4):((1,16),64)");
  const kiln_tuple threads = tuple_of("((8,1),1)"), tile = tuple_of("((4,2),2)"),
                   block = tuple_of("((1,1),0)");
  check_offsets(kiln_local_partition(whole, threads, 3, KILN_RAKED), 3, "32:8");
  check_offsets(kiln_local_partition(whole, threads, 3, KILN_PACKED), 6, "(2,16):(1,16)");
  check_offsets(kiln_local_tile(whole, tile, block, KILN_RAKED), 17, "(4,2,2):(4,32,128)");
  check_offsets(kiln_local_tile(whole, tile, block, KILN_PACKED), 36, "(4,2,2):(1,16,64)");
  check_offsets(kiln_local_partition(tensor_of("24"), kiln_int(3), 1, kiln_int(4)), 4,
                "(4,2):(1,12)");
}

TEST(a_tile_that_does_not_divide_drops_nothing) {
  const kiln_tensor whole = tensor_of("(48,8)");
  const kiln_tuple tile = KILN_TUPLE(32, 4), counts = kiln_tile_counts(whole.shape, tile);
  int valid = 0;
  for (int block = 0; block < kiln_size(counts); block++) {
    const kiln_tensor part = kiln_local_tile(whole, tile, kiln_unpack(counts, block), KILN_PACKED);
    for (int i = 0; i < 128; i++)
      valid += kiln_locate_index(&part, i).valid;
    CHECK_EQUAL(kiln_exact(part).fault != NULL, block % 2);
  }
  CHECK_EQUAL(valid, 384);
}

TEST(malformed_text_is_a_fault) {
  const char *const cases[][3] = {
      {"", "expected a number", ""},
      {"(4,3", "expected \",\" or \")\"", ""},
      {"(4,,3)", "expected a number", ",3)"},
      {"()", "expected a number", ")"},
      {"4,3", "needs brackets", ",3"},
      {"(4,3))", "unexpected text", ")"},
      {"(4,-3)", "negative", "-3)"},
      {"(4,3):(1,(2,2))", "do not nest", ""},
      {"((2,2),3):(1,2,4)", "do not nest", ""},
      {"(1,1,1,1,1,1,1,1,1)", "8 leaves", "1)"},
      {"((((((((((((((((1))))))))))))))))", "15 levels", "1))))))))))))))))"},
      {"9223372036854775808", "overflows", "9223372036854775808"},
      {"(4294967296,4294967296)", "overflows", ""},
      {"(4611686018427387904,1)", "overflows", ""},
      {"4:4611686018427387904", "overflows", ""}};
  for (int i = 0; i < COUNT(cases); i++) {
    const char *at = cases[i][0];
    kiln_layout layout;
    CHECK_MENTIONS(kiln_parse_layout(&at, &layout), cases[i][1]);
    CHECK_TEXT(at, cases[i][2]);
  }
  CHECK_TEXT(kiln_show_layout(layout_of(" ( (2, 3) ,4 ) :\t((1,2),6)\r\n")).text,
             "((2,3),4):((1,2),6)");
}

TEST(mismatches_and_bad_ids_are_faults) {
  const kiln_tensor whole = tensor_of("((4,2),6)");
  const kiln_tuple two = tuple_of("((2,1),2)"), first = tuple_of("((0,0),0)");
  CHECK_MENTIONS(kiln_coord_fault(whole.shape, tuple_of("(8,0)")), "out of range");
  CHECK_MENTIONS(kiln_coord_fault(whole.shape, KILN_TUPLE(-1, 0)), "out of range");
  CHECK_MENTIONS(kiln_coord_fault(whole.shape, tuple_of("(1,(1,1))")), "does not nest");
  CHECK_MENTIONS(kiln_local_partition(whole, KILN_TUPLE(2, 1, 2), 0, KILN_RAKED).fault,
                 "do not nest");
  CHECK_MENTIONS(kiln_local_partition(whole, two, 4, KILN_RAKED).fault,
                 "thread id is out of range");
  CHECK_MENTIONS(kiln_local_partition(whole, two, -1, KILN_RAKED).fault,
                 "thread id is out of range");
  CHECK_MENTIONS(kiln_local_partition(whole, first, 0, KILN_RAKED).fault, "no threads");
  CHECK_MENTIONS(kiln_local_partition(whole, two, 0, kiln_int(2)).fault, "steps do not nest");
  CHECK_MENTIONS(kiln_local_tile(whole, two, tuple_of("((2,0),0)"), KILN_RAKED).fault,
                 "block is out of range");
  CHECK_MENTIONS(kiln_local_tile(whole, two, first, tuple_of("((3,1),1)")).fault,
                 "does not divide");
  CHECK_MENTIONS(kiln_slice(whole, cut_of("(0:8,7)")).fault, "out of range");
  CHECK_MENTIONS(kiln_slice(whole, cut_of("(1:3,0)")).fault, "whole steps");
  CHECK_MENTIONS(kiln_slice(whole, cut_of("(0,0,0)")).fault, "does not nest");

  kiln_tensor part = kiln_local_partition(whole, two, 9, KILN_RAKED);
  CHECK_MENTIONS(kiln_local_partition(part, two, 0, KILN_RAKED).fault, "thread id");
  part = whole;
  for (int i = 0; i <= KILN_DIVISIONS; i++) {
    CHECK(!part.fault);
    part = kiln_local_partition(part, two, 0, KILN_RAKED);
  }
  CHECK_MENTIONS(part.fault, "more than 3 times");
}

TEST(bad_copies_are_faults) {
  const kiln_tensor tile = tensor_of("(16,8)"), transposed = tensor_of("(8,16)"),
                    small = tensor_of("12");
  const kiln_vectors four = {.axis = 0, .width = 4};
  CHECK_MENTIONS(kiln_copy_fault(&tile, &small), "sizes differ");
  CHECK(!kiln_copy_fault(&tile, &transposed));
  CHECK_MENTIONS(kiln_vectors_fault(&tile, &transposed, four), "shapes differ");
  CHECK_MENTIONS(kiln_vectors_fault(&tile, &tile, (kiln_vectors){.axis = 2, .width = 4}), "axis");
  CHECK_MENTIONS(kiln_vectors_fault(&tile, &tile, (kiln_vectors){.axis = 0, .width = 8}),
                 "16 bytes");
  kiln_block_plan plan = {KILN_TUPLE(4, 8), KILN_TUPLE(2, 1), KILN_TUPLE(0, 1), four, four};
  CHECK_MENTIONS(kiln_block_copy_fault(&tile, &tile, plan), "does not divide the slice");
  plan.order = KILN_TUPLE(1, 1);
  CHECK_MENTIONS(kiln_block_copy_fault(&tile, &tile, plan), "each leaf once");
}

TEST(bad_transforms_are_faults) {
  const kiln_view plain = kiln_view_of(layout_of("(6,4)"));
  kiln_view view = plain;
  kiln_unmerge(&view, 0, KILN_TUPLE(4, 2));
  CHECK_MENTIONS(view.fault, "pad that first");
  view = plain;
  kiln_embed(&view, 0, layout_of("(3,3):(2,1)"));
  CHECK_MENTIONS(view.fault, "reaches past");
  view = plain;
  kiln_narrow(&view, 1, 2, 5);
  CHECK_MENTIONS(view.fault, "out of range");
  view = plain;
  kiln_merge(&view, KILN_TUPLE(1, 1));
  CHECK_MENTIONS(kiln_tensor_through(NULL, 4, KILN_GLOBAL, &view).fault, "used up");
  view = plain;
  for (int axis = 1, i = 0; i < KILN_VIEW_AXES; i++)
    axis = kiln_pad(&view, axis, 1, 1);
  CHECK_MENTIONS(view.fault, "32 axes");
}
