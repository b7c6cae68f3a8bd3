/* Seeded random layouts, divisions and copies, against brute force. */
#include <stdlib.h>

#include "layout/magic.h"
#include "layout/written.h"

enum { MOST_ELEMENTS = 1 << 14 };

/* NOLINTNEXTLINE(misc-no-recursion): tuples nest */
static kiln_tuple random_nesting(int leaves, bool outermost) {
  if (leaves == 1 && (!outermost || draw(0, 1)))
    return kiln_int(1);
  kiln_tuple modes[KILN_LEAVES];
  int count = 0;
  for (int left = leaves; left > 0; left -= modes[count++].leaves)
    modes[count] =
        random_nesting((int)draw(1, left == leaves && left > 1 ? left - 1 : left), false);
  return kiln_nest(count, modes);
}

static kiln_tuple random_like(kiln_tuple like, int least, int most) {
  for (int i = 0; i < like.leaves; i++)
    like.at[i] = draw(least, most);
  return like;
}

/* No two coordinates share an offset. The leaves lie in any order, perhaps with gaps. */
static kiln_layout random_layout(kiln_tuple shape) {
  int64_t order[KILN_LEAVES], stride = 1;
  draw_permutation(shape.leaves, order);
  kiln_tuple strides = shape;
  for (int i = 0; i < shape.leaves; i++) {
    strides.at[order[i]] = stride;
    stride = stride * shape.at[order[i]] + (draw(0, 3) == 0);
  }
  return kiln_layout_of(shape, strides);
}

static int64_t plain_offset(kiln_layout layout, int64_t index) {
  int64_t offset = 0;
  for (int i = 0; i < layout.shape.leaves; index /= layout.shape.at[i++])
    offset += index % layout.shape.at[i] * layout.stride[i];
  return offset;
}

TEST(magic_division_is_exact) {
  check_magic_division();
}

TEST(every_form_of_a_layout_has_the_same_offsets) {
  for (int round = 0; round < 500; round++) {
    const kiln_layout layout =
        random_layout(random_like(random_nesting((int)draw(1, KILN_LEAVES), true), 1, 4));
    const kiln_layout parsed = layout_of(kiln_show_layout(layout).text),
                      coalesced = kiln_coalesce(layout);
    CHECK(kiln_congruent(parsed.shape, layout.shape) &&
          kiln_size(coalesced.shape) == kiln_size(layout.shape));
    for (int i = 1; i < coalesced.shape.leaves; i++)
      CHECK(coalesced.stride[i] != coalesced.stride[i - 1] * coalesced.shape.at[i - 1]);
    kiln_extent extents[KILN_LEAVES];
    for (int i = 0; i < layout.shape.leaves; i++)
      extents[i] = kiln_extent_of(layout.shape.at[i]);
    const kiln_layout magic = kiln_layout_from(layout.shape.leaves, extents, layout.stride);
    for (int sample = 0; sample < 20; sample++) {
      const int64_t index = draw(0, kiln_size(layout.shape) - 1),
                    wanted = plain_offset(layout, index);
      CHECK_EQUAL(kiln_offset(parsed, index), wanted);
      CHECK_EQUAL(kiln_offset(coalesced, index), wanted);
      CHECK_EQUAL(kiln_offset(magic, index), wanted);
      CHECK_EQUAL(kiln_offset_from(layout.shape.leaves, extents, layout.stride, index), wanted);
      kiln_tuple by_mode = kiln_flat(kiln_modes(layout.shape));
      int64_t rest = index, sum = 0;
      for (int m = 0; m < by_mode.leaves; m++) {
        const kiln_layout mode = kiln_sublayout(layout, m);
        by_mode.at[m] = rest % kiln_size(mode.shape);
        rest /= kiln_size(mode.shape);
        sum += kiln_offset(mode, by_mode.at[m]);
      }
      CHECK_EQUAL(sum, wanted);
      CHECK_EQUAL(kiln_offset_at(layout, by_mode), wanted);
    }
  }
}

static kiln_tuple random_steps(kiln_tuple like) {
  const int64_t kind = draw(0, 2);
  return kind == 0 ? KILN_RAKED : kind == 1 ? KILN_PACKED : random_like(like, 0, 3);
}

/* Takes a range of every leaf, and lists the offsets that should remain. */
static kiln_tensor random_slice(kiln_layout layout, int *wanted) {
  kiln_cut cut = {layout.shape, layout.shape, kiln_filled(layout.shape, true)};
  kiln_layout kept = layout;
  int64_t first = 0;
  for (int i = 0; i < layout.shape.leaves; i++) {
    cut.begin.at[i] = draw(0, layout.shape.at[i] / 3);
    cut.end.at[i] -= draw(0, layout.shape.at[i] / 3);
    kept.shape.at[i] = cut.end.at[i] - cut.begin.at[i];
    first += cut.begin.at[i] * layout.stride[i];
  }
  for (int i = 0; i < kiln_size(kept.shape); i++)
    wanted[first + plain_offset(kept, i)]++;
  return kiln_slice(kiln_tensor_of(NULL, 4, KILN_GLOBAL, layout), cut);
}

TEST(partitions_of_tiles_of_slices_cover_each_element_once) {
  for (int round = 0; round < 300; round++) {
    static int left[MOST_ELEMENTS];
    const kiln_tuple shape = random_like(random_nesting((int)draw(1, 3), true), 1, 9);
    const kiln_tensor slice = random_slice(random_layout(shape), left);
    const kiln_tuple tile_steps = random_steps(shape), steps = random_steps(shape),
                     threads = random_like(shape, 1, 3);
    kiln_tuple tile = random_like(shape, 1, 3);
    for (int i = 0; i < tile.leaves; i++)
      tile.at[i] *= kiln_max(tile_steps.at[i], 1);
    const kiln_tuple counts = kiln_tile_counts(slice.shape, tile);
    for (int block = 0; block < kiln_size(counts); block++) {
      const kiln_tensor part = kiln_local_tile(slice, tile, kiln_unpack(counts, block), tile_steps);
      for (int thread = 0; thread < kiln_size(threads); thread++) {
        const kiln_tensor mine = kiln_local_partition(part, threads, thread, steps);
        CHECK_THAT(!mine.fault, "%s", mine.fault);
        for (int i = 0; i < kiln_size(mine.shape); i++) {
          const kiln_place place = kiln_locate_index(&mine, i);
          if (place.valid)
            left[place.offset]--;
        }
      }
    }
    for (int i = 0; i < MOST_ELEMENTS; i++)
      CHECK_EQUAL(left[i], 0);
  }
}

/* Memory of exactly the layout's span, so that the sanitizer sees any access past it. */
static kiln_tensor random_tensor(kiln_tuple shape, int bytes, size_t *span) {
  const kiln_layout layout = random_layout(shape);
  *span = (size_t)(plain_offset(layout, kiln_size(shape) - 1) + 1) * (size_t)bytes;
  uint8_t *memory = allocate(*span, 1);
  for (size_t i = 0; i < *span; i++)
    memory[i] = (uint8_t)draw(1, 255);
  return kiln_tensor_of(memory, bytes, KILN_GLOBAL, layout);
}

static kiln_vectors random_vectors(const kiln_tensor *of) {
  return (kiln_vectors){.axis = (int)draw(0, of->shape.leaves - 1),
                        .width = (int)kiln_min(1 << draw(0, 2), 16 / of->element_bytes)};
}

static void copy_by_blocks(const kiln_tensor *to, const kiln_tensor *from) {
  kiln_block_plan plan = {random_like(to->shape, 1, 3), kiln_filled(to->shape, 1), to->shape,
                          random_vectors(from), random_vectors(to)};
  draw_permutation(to->shape.leaves, plan.order.at);
  plan.slice.at[plan.from.axis] = plan.from.width;
  plan.slice.at[plan.to.axis] = kiln_max(plan.slice.at[plan.to.axis], plan.to.width);
  const kiln_tuple tile = random_like(to->shape, 2, 4), counts = kiln_tile_counts(to->shape, tile);
  for (int block = 0; block < kiln_size(counts); block++) {
    const kiln_tensor target = kiln_local_tile(*to, tile, kiln_unpack(counts, block), KILN_PACKED);
    const kiln_tensor source =
        kiln_local_tile(*from, tile, kiln_unpack(counts, block), KILN_PACKED);
    CHECK(!kiln_block_copy_fault(&target, &source, plan));
    for (int thread = 0; thread < kiln_size(plan.threads); thread++)
      kiln_block_copy(&target, &source, plan, thread);
  }
}

TEST(copies_move_every_element_and_touch_nothing_else) {
  for (int round = 0; round < 600; round++) {
    const int bytes = 1 << draw(0, 3), kind = round % 3;
    const kiln_tuple shape = random_like(random_nesting((int)draw(1, 3), true), 1, 8);
    size_t span = 0;
    const kiln_tensor from = random_tensor(shape, bytes, &span);
    const kiln_tensor to = random_tensor(
        kind == 0 ? KILN_TUPLE(kiln_size(shape) / shape.at[0], shape.at[0]) : shape, bytes, &span);
    char *wanted = memcpy(allocate(span, 1), to.data, span);
    for (int i = 0; i < kiln_size(shape); i++)
      memcpy(wanted + plain_offset(to.layout, i) * bytes,
             (char *)from.data + plain_offset(from.layout, i) * bytes, (size_t)bytes);
    if (kind == 0)
      kiln_copy(&to, &from);
    else if (kind == 1)
      kiln_copy_vectors(&to, &from, random_vectors(&to));
    else
      copy_by_blocks(&to, &from);
    CHECK_THAT(memcmp(to.data, wanted, span) == 0, "round %d", round);
    free(wanted);
    free(to.data);
    free(from.data);
  }
}

TEST(what_lies_past_an_edge_reads_as_zero) {
  const int32_t values[] = {1, 2, 3, 4, 5, 6};
  int32_t held[] = {9, 9, 9, 9};
  const kiln_tensor edge = kiln_local_tile(KILN_TENSOR(values, KILN_GLOBAL, layout_of("6")),
                                           kiln_int(4), kiln_int(1), KILN_PACKED);
  const kiln_tensor registers = KILN_TENSOR(held, KILN_REGISTERS, layout_of("4"));
  kiln_copy_vectors(&registers, &edge, (kiln_vectors){.axis = 0, .width = 4});
  CHECK(held[0] == 5 && held[1] == 6 && held[2] == 0 && held[3] == 0);
}
