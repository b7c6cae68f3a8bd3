/* Packs lines of any type and strides into panels of the type that sums them. */
#include "gemm/cpu/frame.h"

#include "common/cpu_transpose.h"

enum { MOST_LANES = KILN_VECTOR_BYTES / 4, RUN_BYTES = RUN * 8 };

static const char zeros[RUN_BYTES];

/* Up to RUN elements in the packing's type: in place if they can be, and else in `room`. */
static inline const char *run_of(const packing *to, const char *from, kiln_type type, int64_t step,
                                 int64_t count, char *room) {
  if (type == to->type && step == 1)
    return from;
  KILN_FRAME(gemm_read)(room, to->type, from, type, step, count);
  return room;
}

/* Where one vector of every line goes. */
typedef struct cursor {
  char *at;
  int64_t left; /* bytes of the panel's line */
} cursor;

static inline cursor cursor_at(const packing *to, int size, int64_t element) {
  return (cursor){to->to + (element / to->panel * to->panel_pitch + element % to->panel) * size,
                  (to->panel - element % to->panel) * size};
}

static inline void to_next_vector(const packing *to, int size, cursor *now) {
  now->at += KILN_VECTOR_BYTES;
  now->left -= KILN_VECTOR_BYTES;
  if (now->left == 0) {
    now->at += (to->panel_pitch - to->panel) * size;
    now->left = to->panel * size;
  }
}

/* A few lines together, so that several streams of reads are in flight. */
static inline void copy_lines(packing to, lines from, int size) {
  enum { TOGETHER = 4 };
  _Alignas(KILN_CACHE_LINE) char rooms[TOGETHER][RUN_BYTES];
  const int64_t from_size = kiln_type_size(from.type), pitch = to.pitch * size;
  for (int64_t line = 0; line < from.count; line += TOGETHER) {
    for (int64_t start = 0; start < from.length; start += RUN) {
      const int64_t count = kiln_min(RUN, from.length - start), bytes = count * size;
      const char *runs[TOGETHER];
      int64_t offsets[TOGETHER];
      KILN_FOR (i, TOGETHER) {
        const int64_t within = kiln_min(line + i, from.count - 1);
        runs[i] = run_of(&to, from.first + (within * from.stride + start * from.step) * from_size,
                         from.type, from.step, count, rooms[i]);
        offsets[i] = within * pitch;
      }
      cursor now = start ? cursor_at(&to, size, start) : (cursor){to.to, to.panel * size};
      int64_t at = 0;
      KILN_NO_UNROLL
      for (; at + KILN_VECTOR_BYTES <= bytes;
           at += KILN_VECTOR_BYTES, to_next_vector(&to, size, &now))
        KILN_FOR (i, TOGETHER)
          __builtin_memcpy(now.at + offsets[i], runs[i] + at, KILN_VECTOR_BYTES);
      for (int i = 0; i < TOGETHER && at < bytes; i++) {
        __builtin_memset(now.at + offsets[i], 0, KILN_VECTOR_BYTES);
        for (int64_t rest = 0; at + rest < bytes; rest += size)
          __builtin_memcpy(now.at + offsets[i] + rest, runs[i] + at + rest, (size_t)size);
      }
    }
  }
}

/* For a source that is contiguous across its lines: one vector of every line at a time. */
static inline void transpose_lines(packing to, lines from, int size) {
  _Alignas(KILN_CACHE_LINE) char rooms[MOST_LANES][RUN * 4];
  const int lanes = KILN_VECTOR_BYTES / size, side = KILN_LANE_BYTES / size, most = RUN * 4 / size;
  const int64_t from_size = kiln_type_size(from.type);
  cursor now = cursor_at(&to, size, 0);
  for (int64_t start = 0; start < from.length; start += lanes, to_next_vector(&to, size, &now)) {
    for (int64_t line = 0; line < from.count; line += most) {
      const int64_t count = kiln_min(most, from.count - line);
      const char *runs[MOST_LANES];
      KILN_FOR (i, MOST_LANES)
        runs[i] = i < lanes && start + i < from.length
                      ? run_of(&to, from.first + ((start + i) * from.step + line) * from_size,
                               from.type, 1, count, rooms[i])
                      : zeros;
      char *first = now.at + line * to.pitch * size;
      int64_t done = 0;
      KILN_NO_UNROLL
      for (; done + side <= count; done += side)
        kiln_transpose_block(first, to.pitch, runs, done, size);
      for (; done < count; done++)
        for (int i = 0; i < lanes; i++)
          kiln_store_bits(first, size, done * to.pitch + i, kiln_load_bits(runs[i], size, done));
    }
  }
}

void KILN_FRAME(gemm_pack)(const packing *to, const lines *from) {
  const bool transposes = from->step != 1 && from->stride == 1;
  if (to->type == KILN_F64)
    transposes ? transpose_lines(*to, *from, 8) : copy_lines(*to, *from, 8);
  else
    transposes ? transpose_lines(*to, *from, 4) : copy_lines(*to, *from, 4);
}
