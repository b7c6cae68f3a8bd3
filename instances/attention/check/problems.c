/* Attention problems: every variant, at lengths on the edges of an instance's tiles. */
#include <string.h>

#include "kiln/check.h"

typedef enum layout { BATCHED, LENGTHS, PACKED, PAGED, PACKED_AND_PAGED } layout;

typedef struct shape {
  int64_t batches, kv_heads, group, queries, keys;
  layout layout;
  int64_t page_size;
  const char *settings;
  const char *mask; /* a letter for each axis: its own, or 1 */
} shape;

/* What one instance can take. */
typedef struct limits {
  kiln_string type;
  int64_t dim, value_dim, m, n;
  bool backward, aligned, score_mod;
} limits;

static const char *any_of(kiln_suite *to, const char *const *words, int count) {
  return words[kiln_draw(to, 0, count - 1)];
}

static kiln_string type_for(kiln_suite *to, const limits *of) {
  static const char *const types[] = {"f32", "bf16", "f16", "f64"};
  if (kiln_parameter_is(&to->of, "compute", "f64") && !to->of.general)
    return kiln_format("f64");
  return *of->type.text ? of->type : kiln_format("%s", any_of(to, types, 3 + to->of.general));
}

static void add_tensor(kiln_suite *to, const limits *of, kiln_string *line, const char *name,
                       const char *type, const int64_t sizes[4], bool packed) {
  static const char *const orders[] = {"", "@0,2,1,3", "@0,2,1,3", "@2,0,1,3", "@0,1,3,2"};
  static const char *const packed_orders[] = {"", "", "@1,0,2", "@1,2,0"};
  const int64_t rows[] = {sizes[0] * sizes[2], sizes[1], sizes[3]};
  kiln_extend(line, " %s=%s:%s%s", name, type,
              packed ? kiln_join(rows, 3, 'x').text : kiln_join(sizes, 4, 'x').text,
              packed ? any_of(to, packed_orders, 4 - of->aligned)
                     : any_of(to, orders, 5 - of->aligned));
  kiln_extend(line, "+%" PRId64, kiln_draw(to, 0, 1) * (of->aligned ? 8 : 1));
}

static void add_mask(kiln_suite *to, kiln_string *line, const shape *s, const char *type,
                     int64_t max_queries, int64_t max_keys) {
  const int64_t whole[] = {s->batches, s->kv_heads * s->group, max_queries, max_keys};
  const int rank = (int)strlen(s->mask);
  int64_t sizes[4];
  for (int axis = 0; axis < rank; axis++)
    sizes[axis] = s->mask[axis] == '1' ? 1 : whole[4 - rank + axis];
  const char *const types[] = {"bool", "f32", type};
  kiln_extend(line, " mask=%s:%s", any_of(to, types, 3), kiln_join(sizes, rank, 'x').text);
  if (rank == 2 && kiln_draw(to, 0, 1))
    kiln_extend(line, "@1,0");
}

/* The instance's head size, or now and then one that it must pad. */
static int64_t dim_for(kiln_suite *to, const limits *of, int64_t most) {
  return of->aligned ? most - 8 * (kiln_draw(to, 0, 2) == 0) : most;
}

static void offer(kiln_suite *to, const limits *of, shape s) {
  if (of->backward && s.layout >= PAGED)
    s.layout = s.layout == PAGED ? LENGTHS : PACKED;
  const bool packed = s.layout == PACKED || s.layout == PACKED_AND_PAGED, paged = s.layout >= PAGED;
  const int64_t entries = paged ? (s.keys + s.page_size - 1) / s.page_size : 0;
  const int64_t dim = dim_for(to, of, of->dim), value_dim = dim_for(to, of, of->value_dim);
  /* Packed sequences have these lengths on average. */
  const int64_t max_queries = packed && s.batches > 1 ? s.queries * 3 / 2 : s.queries;
  const int64_t max_keys =
      paged ? entries * s.page_size : (packed && s.batches > 1 ? s.keys * 3 / 2 : s.keys);
  const kiln_string type = type_for(to, of);
  kiln_string line = kiln_format("%s", to->of.op);
  add_tensor(to, of, &line, "q", type.text,
             (int64_t[]){s.batches, s.kv_heads * s.group, s.queries, dim}, packed);
  for (int i = 0; i < 2; i++)
    add_tensor(to, of, &line, i ? "v" : "k",
               kiln_draw(to, 0, 3) ? type.text : type_for(to, of).text,
               (int64_t[]){paged ? s.batches * entries + 1 : s.batches, s.kv_heads,
                           paged ? s.page_size : s.keys, i ? value_dim : dim},
               s.layout == PACKED);
  if (packed)
    kiln_extend(&line, " cu_seqlens_q=i32:%" PRId64 " max_seqlen_q=%" PRId64, s.batches + 1,
                max_queries);
  if (s.layout == PACKED)
    kiln_extend(&line, " cu_seqlens_k=i32:%" PRId64 " max_seqlen_k=%" PRId64, s.batches + 1,
                max_keys);
  if (paged)
    kiln_extend(&line, " block_table=i32:%" PRId64 "x%" PRId64, s.batches, entries);
  if (paged || s.layout == LENGTHS)
    kiln_extend(&line, " seqlens_k=i32");
  if (s.mask)
    add_mask(to, &line, &s, type.text, max_queries, max_keys);
  kiln_offer(to, "%s %s", line.text, s.settings);
}

static void offer_variants(kiln_suite *to, const limits *of) {
  const int64_t m = of->m, n = of->n;
  const bool small = to->size == KILN_SUITE_SMALL;
  const kiln_string window = kiln_format("window=%" PRId64 ",3 sinks=f32", n / 2 + 1),
                    wide = kiln_format("causal=top_left window=%" PRId64 ",-1", n + 5);
  const shape all[] = {
      {1, 1, 1, m + 1, 2 * n + 1, BATCHED, 0, "causal=bottom_right", NULL},
      {2, 1, 3, 3, n + 9, PAGED, 16, "causal=bottom_right sinks=f32", NULL},
      {3, 1, 2, 7, 10, PACKED, 0, "causal=top_left", NULL},
      {1, 1, 1, n + 3, n - 1, BATCHED, 0, window.text, NULL},
      {1, 2, 1, 9, 2 * n, BATCHED, 0, "softcap=3", "1hqk"},
      {2, 1, 2, 5, n + 3, LENGTHS, 0, "causal=top_left scale=-0.2", "b11k"},
      /* A simulator stops here. */
      {2, 2, 1, m, n, BATCHED, 0, "", NULL},
      {1, 1, 1, m - 1, 1, BATCHED, 0, "causal=bottom_right scale=0", NULL},
      {1, 2, 4, 1, 9 * n + 5, LENGTHS, 0, "scale=-0.1", NULL},
      {1, 1, 2, 2 * m + 2, 3 * n - 1, BATCHED, 0, wide.text, NULL},
      {1, 1, 1, 3 * m, n / 2, BATCHED, 0, "causal=bottom_right", NULL},
      {3, 2, 1, m / 2 + 3, n + 1, PACKED, 0, "causal=bottom_right sinks=f32", NULL},
      {3, 1, 8, 5, 3 * n, PACKED_AND_PAGED, 48, "causal=bottom_right window=70,0", NULL},
      {1, 2, 7, 2, 2 * n, PAGED, 256, "", NULL},
      {2, 1, 1, 1, 21, PAGED, 1, "softcap=50", NULL},
      {1, 1, 2, m + 2, 2 * n + 2, BATCHED, 0, "causal=top_left softcap=0.5", "qk"},
      {2, 1, 1, 11, n + 1, PACKED, 0, "", "hq1"},
      {1, 1, 1, 3, 3 * n, BATCHED, 0, of->backward ? "dq=f32 dk=f32 dv=f32" : "o=f32", NULL}};
  for (int i = 0; i < (small ? 6 : KILN_COUNT(all)); i++)
    if (of->score_mod || (!all[i].mask && !strstr(all[i].settings, "softcap")))
      offer(to, of, all[i]);
  if (to->size != KILN_SUITE_WIDE)
    return;
  /* Several tiles for each block, of unequal work; and then splits. */
  offer(to, of, (shape){9, 6, 2, 3 * m + 5, 3 * m + 5, BATCHED, 0, "causal=top_left", NULL});
  offer(to, of, (shape){70, 3, 2, 20, n + 30, PACKED_AND_PAGED, 32, "", NULL});
  offer(to, of, (shape){40, 8, 1, 50, 50, BATCHED, 0, "", NULL});
  offer(to, of, (shape){1, 1, 2, 3, 6000, LENGTHS, 0, "sinks=f32", NULL});
  offer(to, of, (shape){1, 1, 2, 3000, 5, BATCHED, 0, "", NULL});
}

static limits limits_of(const kiln_suite *to) {
  const kiln_string type = kiln_parameter(&to->of, "type", 0);
  return (limits){.type = type,
                  .dim = kiln_parameter_number(&to->of, "head", 0, 64),
                  .value_dim = kiln_parameter_number(&to->of, "head", 1, 64),
                  .m = kiln_parameter_number(&to->of, "tile", 0, 40) *
                       kiln_parameter_number(&to->of, "cluster", 0, 1),
                  .n = kiln_parameter_number(&to->of, "tile", 1, 64),
                  .backward = strcmp(to->of.op, "attention_bwd") == 0,
                  .aligned = *type.text,
                  .score_mod = !kiln_parameter_is(&to->of, "score_mod", "false")};
}

static void make_tuned(kiln_suite *to) {
  const limits of = limits_of(to);
  offer_variants(to, &of);
  /* One head size may be far below the instance's. */
  for (int i = 0; i < 2 && to->size != KILN_SUITE_SMALL; i++) {
    limits narrow = of;
    *(i ? &narrow.value_dim : &narrow.dim) = 16;
    offer(to, &narrow,
          (shape){2, 1, 2, of.m + 3, 5 * of.n + 1, BATCHED, 0, "causal=bottom_right", NULL});
  }
  /* One key head stands for both, and k is also v. It must refuse the second, or get it right. */
  const char *type = of.type.text;
  const int64_t dim = of.value_dim;
  kiln_offer(to, "%s q=%s:2x2x5x%" PRId64 " k=%s:2x2x19x%" PRId64 ":0,0,%" PRId64 ",1 v=same:k",
             to->of.op, type, dim, type, dim, dim);
  kiln_offer(to, "%s q=%s:1x1x3x%" PRId64 "+1 k=%s:1x1x9x%" PRId64 " v=same:k", to->of.op, type,
             dim, type, dim);
}

static void make_any(kiln_suite *to) {
  static const int64_t dims[][2] = {{5, 7}, {64, 64}, {33, 150}, {136, 1}};
  limits of = limits_of(to);
  for (int i = 0; i < (to->size == KILN_SUITE_SMALL ? 1 : KILN_COUNT(dims)); i++) {
    of.dim = of.aligned ? 32 << i % 3 : dims[i][0], of.value_dim = of.aligned ? of.dim : dims[i][1];
    offer_variants(to, &of);
  }
  static const char *const empty[][3] = {
      {"0x2x3x8", "0x1x4x8", "0x1x4x8"}, {"1x2x0x8", "1x1x4x8", "1x1x4x8"},
      {"1x2x3x8", "1x1x0x8", "1x1x0x8"}, {"1x2x3x0", "1x1x4x0", "1x1x4x8"},
      {"1x2x3x8", "1x1x4x8", "1x1x4x0"}, {"1x0x3x8", "1x2x4x8", "1x2x4x8"}};
  for (int i = 0; i < KILN_COUNT(empty); i++)
    kiln_offer(to, "%s q=f32:%s k=f32:%s v=f32:%s sinks=f32", to->of.op, empty[i][0], empty[i][1],
               empty[i][2]);
}

static kiln_string parameters_for(kiln_type type) {
  return kiln_type_is_float(type) ? kiln_format("type=%s", kiln_type_name(type))
                                  : kiln_format("%s", "");
}

static const kiln_maker makers[] = {{"hopper", make_tuned, 4},    {"matrix", make_tuned, 4},
                                    {"decode", make_tuned, 3},    {"tiled", make_any, 6},
                                    {"cpu_blocked", make_any, 6}, {"cpu_decode", make_any, 3},
                                    {NULL, make_any, 1}};

const kiln_problems attention_problems = {makers, parameters_for};
