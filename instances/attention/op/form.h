/* Attention as its algorithms see it. Kernels get a copy, with each tensor's pointer filled in. */
#ifndef KILN_ATTENTION_FORM_H
#define KILN_ATTENTION_FORM_H

#include "kiln/layout/index.h"
#include "kiln/types.h"

/* In the order of kiln_args. The inputs end before O forward, and before DQ backward. */
enum {
  Q,
  K,
  V,
  CU_SEQLENS_Q,
  CU_SEQLENS_K,
  SEQLENS_K,
  BLOCK_TABLE,
  MASK,
  SINKS,
  O,
  DO,
  LSE,
  DQ,
  DK,
  DV,
  DSINKS,
  ROLES
};

/* Every tensor has these axes, with a stride of 0 along those that it lacks. A paged cache has its
 * pages as BATCH, and a mask its keys as DIM. */
enum { BATCH, HEAD, TOKEN, DIM, AXES };

/* No size passes this, so that a position, a window and a tile add up within an int. */
enum { ATTENTION_MOST = 1 << 29 };

typedef struct attention_tensor {
  void *data;
  int64_t strides[AXES];
  kiln_type type;    /* KILN_NO_TYPE where the problem has no such tensor */
  int16_t place;     /* among the inputs, or among the outputs */
  int16_t alignment; /* in bytes, up to 16, of the start of every row along DIM */
} attention_tensor;

typedef struct attention_form {
  attention_tensor tensor[ROLES];
  int batches, heads, kv_heads, group; /* group: the query heads of one key head */
  int dim, value_dim;
  int max_queries, max_keys;    /* in one sequence */
  int query_tokens, key_tokens; /* the tensors' sizes along TOKEN */
  int pages;
  int left, right; /* the window, with `causal` in it. With no bound, a side is 2 ATTENTION_MOST */
  bool top_left, backward;
  kiln_type compute;
  kiln_extent page_size, groups; /* key_tokens and group, to divide by */
  double softcap;
} attention_form;

static inline bool has(const attention_form *form, int role) {
  return form->tensor[role].type != KILN_NO_TYPE;
}

static inline bool is_output(const attention_form *form, int role) {
  return role >= (form->backward ? DQ : O);
}

/* Of a tensor that has a head size. */
static inline int dim_of(const attention_form *form, int role) {
  return role == Q || role == K || role == DQ || role == DK ? form->dim : form->value_dim;
}

static inline const char *role_name(int role) {
  static const char *const names[ROLES] = {
      "q",     "k", "v",  "cu_seqlens_q", "cu_seqlens_k", "seqlens_k", "block_table", "mask",
      "sinks", "o", "do", "lse",          "dq",           "dk",        "dv",          "dsinks"};
  return names[role];
}

#endif
