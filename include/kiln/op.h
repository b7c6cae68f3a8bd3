/* What an op's meaning is written with: reading its keys, and building a problem from them.
 * See docs/ops.md. */
#ifndef KILN_OP_H
#define KILN_OP_H

#include "kiln/error.h"
#include "kiln/pack.h"

/* A problem's keys and their values, from a line or from kiln_problem_create. */
typedef struct kiln_keys kiln_keys;

/* Which parts of a problem the runtime may move into elementwise passes, to make a chain around a
 * tuned instance. See docs/selection.md. The masks have a bit for each input. */
typedef struct kiln_split {
  uint16_t operands;   /* what the main loop reads. They are converted to one common type */
  uint16_t parameters; /* such as a bias. They are converted to the result's or the compute type */
  /* The output that is only rounded from the compute type and stored, or -1. */
  int result;
  /* The key that names the fused function and prefixes its own keys, or NULL. */
  const char *function_key;
  int function_input; /* that the function is applied to, or -1 for the result */
  /* Where all the inputs are the function's, under its own names: the key that the first has in a
   * problem with no function. Otherwise NULL. */
  const char *plain_input;
  /* Where the function is applied to exact sums times one scalar: a type that holds every sum, or
   * KILN_NO_TYPE; and that scalar's place. */
  kiln_type sum_type;
  int scale;
  /* An input that is added to those scaled sums, or 0; and the place of its own scalar. */
  int addend, addend_scale;
  bool is_product; /* so arithmetic bounds it, and a general instance counts as slow */
  /* The operands that tuned instances read along their second last axis, and not their last. */
  uint16_t column_major;
} kiln_split;

/* A family's op/ folder defines one for each of its ops, named OP_op. */
struct kiln_op {
  kiln_status (*parse)(kiln_keys *keys, kiln_problem **problem);
  /* For an op with inputs that may not hold just any value, such as offsets, lengths or labels: see
   * kiln_problem_sample. It may be NULL. */
  bool (*sample)(const kiln_problem *problem, int input, uint64_t seed, void *first);
  /* It may be NULL, and the op then has no chains. */
  kiln_split (*split)(const kiln_problem *problem);
  bool takes_narrow_types; /* see kiln_type_is_narrow. Otherwise they are refused for it */
};

/* Keys ---------------------------------------------------------------------------------------- */

/* An op takes the keys that it knows, and then calls kiln_keys_finish. A key that is absent leaves
 * its result as it was. What these give lasts until `parse` returns. */

KILN_API kiln_status kiln_take_text(kiln_keys *keys, const char *key, const char **text);
KILN_API kiln_status kiln_take_number(kiln_keys *keys, const char *key, double *value);
KILN_API kiln_status kiln_take_integer(kiln_keys *keys, const char *key, int64_t *value);
/* Exactly `count` of either sign, separated by commas. */
KILN_API kiln_status kiln_take_integers(kiln_keys *keys, const char *key, int64_t *values,
                                        int count);
/* Up to KILN_MAX_RANK that are not negative, separated by commas, or "none". */
KILN_API kiln_status kiln_take_axes(kiln_keys *keys, const char *key, int32_t *axes, int *count);
/* Which of some words, which end in NULL. */
KILN_API kiln_status kiln_take_choice(kiln_keys *keys, const char *key, const char *const *choices,
                                      int *chosen);
/* "yes" or "no". */
KILN_API kiln_status kiln_take_switch(kiln_keys *keys, const char *key, bool *on);
/* A tensor whose shape can be inferred may be a type alone. */
KILN_API kiln_status kiln_take_tensor(kiln_keys *keys, const char *key, bool inferable,
                                      kiln_tensor_desc *desc);
/* A fused function's inputs after its first, and its scalars, each under the key "PREFIX.NAME". */
KILN_API kiln_status kiln_take_fused(kiln_keys *keys, const char *prefix,
                                     const kiln_function *function, kiln_tensor_desc *inputs,
                                     double *scalars);
/* From here on, a key that starts with `prefix` counts as the rest of it. */
KILN_API void kiln_keys_allow_prefix(kiln_keys *keys, const char *prefix);
/* Fails on a key that is repeated, or that nothing took. */
KILN_API kiln_status kiln_keys_finish(const kiln_keys *keys);

/* `key` is how the problem names its function, and `name` may be NULL, which is an error. */
KILN_API kiln_status kiln_function_find(const char *key, const char *name,
                                        const kiln_function **function);

/* Problems ------------------------------------------------------------------------------------ */

/* Once finished, it never changes. */
struct kiln_problem {
  kiln_problem_info info; /* an op may set `compute`, which is otherwise kiln_compute_type's */
  const kiln_op *op;
  const kiln_function *function;
  kiln_operand *inputs, *outputs; /* they move when the problem is finished */
  void *form; /* the op's normal form, which its planners read. It starts as zeros */
  /* For each output, a bit for each input whose very memory it may be. */
  uint16_t in_place[KILN_MAX_OUTPUTS];
  /* Likewise, for the input whose memory it must be. */
  uint16_t updated[KILN_MAX_OUTPUTS];
  bool has_scales; /* it goes only to planners that set `takes_scales` */

  /* The rest is the runtime's. */
  _Atomic int references;
  bool has_nibbles; /* some tensor has 4-bit elements */
  int option_count;
  struct kiln_option *options;
  double *scalars;
  struct kiln_bounds *scalar_bounds;
  void *storage;   /* holds the arrays and the texts */
  char *next_name; /* room for kiln_problem_prefixed */
  const char *key;
  uint64_t hash; /* of the key */
  struct kiln_equivalent {
    const char *op; /* or NULL */
    void *form;
  } equivalent;
};

/* An op builds a problem in this order: new; inputs, outputs, scalars and options; finish. Names
 * and keys are not copied. An op with no fused function gives NULL, and gets `copy`. */
KILN_API kiln_status kiln_problem_new(const char *op, const kiln_function *function,
                                      size_t form_bytes, kiln_problem **problem);
KILN_API kiln_status kiln_problem_add_input(kiln_problem *problem, const char *name,
                                            const kiln_tensor_desc *desc);
/* `inferred` supplies whatever `desc` leaves out. Its strides must be packed. */
KILN_API kiln_status kiln_problem_add_output(kiln_problem *problem, const char *name,
                                             const kiln_tensor_desc *desc,
                                             const kiln_operand *inferred);
/* A number that each run may change. A fused function's scalars come last. */
KILN_API kiln_status kiln_problem_add_scalar(kiln_problem *problem, const char *name, double value);
/* A scalar with a range, which each run's value must keep to as well. */
KILN_API kiln_status kiln_problem_add_bounded(kiln_problem *problem, const char *name, double value,
                                              double least, double most);
/* Any other key. The problem's line is printed from these, and must parse back to it. */
KILN_API kiln_status kiln_problem_add_option(kiln_problem *problem, const char *key,
                                             const char *value);
/* An option that kiln_take_axes, kiln_take_integer or kiln_take_integers reads back. */
KILN_API kiln_status kiln_problem_add_integers(kiln_problem *problem, const char *key,
                                               const int64_t *values, int count);
/* An option that kiln_take_number reads back: a number that, unlike a scalar, a plan depends on. */
KILN_API kiln_status kiln_problem_add_number(kiln_problem *problem, const char *key, double value);
/* "PREFIX.NAME", kept by the problem, once for each of its function's further inputs and scalars.
 */
KILN_API const char *kiln_problem_prefixed(kiln_problem *problem, const char *prefix,
                                           const char *name);
/* Lets another op's instances solve the problem too, and gives zeroed room for their form. */
KILN_API kiln_status kiln_problem_add_equivalent(kiln_problem *problem, const char *op,
                                                 size_t form_bytes, void **form);
/* For an op whose kernels take every tensor through f64, which cannot hold an i64. */
KILN_API kiln_status kiln_problem_refuse_wide_integers(const kiln_problem *problem);
/* Fails with "NAME is TYPE, but WHY" for a tensor of 4-bit elements. */
KILN_API kiln_status kiln_problem_refuse_nibbles(const kiln_problem *problem, const char *why);
/* What the function computes in, for the tensors and scalars that have been added. */
KILN_API kiln_type kiln_compute_type(const kiln_problem *problem);
/* Takes the status so far. Hands the problem over if all is well, and else destroys it. */
KILN_API kiln_status kiln_problem_finish(kiln_problem *problem, kiln_status status,
                                         kiln_problem **result);

/* Tensors ------------------------------------------------------------------------------------- */

/* Elements, and the distance from first to last, stay below this: no product of theirs overflows.
 */
#define KILN_MAX_ELEMENTS ((int64_t)1 << 56)

/* Checks a description that leaves nothing out. */
KILN_API kiln_status kiln_operand_from(const char *name, const kiln_tensor_desc *desc,
                                       kiln_operand *operand);
KILN_API bool kiln_is_described(const kiln_tensor_desc *desc);
/* Takes whatever a description leaves out from `inferred`, to which the result may point. */
KILN_API kiln_tensor_desc kiln_completed(const kiln_tensor_desc *desc,
                                         const kiln_operand *inferred);
/* A packed tensor of the same type and shape, in the same order unless that one broadcasts. */
KILN_API kiln_operand kiln_packed_like(const kiln_operand *tensor);
KILN_API bool kiln_same_shape(const kiln_operand *a, const kiln_operand *b);

/* The axes from outermost to innermost in memory. Ties keep their order. */
KILN_API void kiln_memory_order(const kiln_operand *operand, int64_t order[KILN_MAX_RANK]);
/* Packed strides for that order, or row-major ones for NULL. Too large a shape gives strides that
 * kiln_operand_from refuses. */
KILN_API void kiln_packed_strides(int rank, const int64_t *shape, const int64_t *order,
                                  int64_t *strides);
/* Whether each of 0 to count - 1 is there once. */
KILN_API bool kiln_is_permutation(const int64_t *axes, int count);
/* The stride of an axis that is counted from the last, from 1. It is 0 where the axis broadcasts,
 * and for a NULL tensor. */
KILN_API int64_t kiln_stride_from_end(const kiln_operand *tensor, int back);
/* The offset of the element that is so many from the first, in row-major order. */
KILN_API int64_t kiln_element_offset(const kiln_operand *tensor, int64_t index);
/* Of the first element, in bytes. */
KILN_API int kiln_alignment_of(const kiln_operand *operand);

typedef struct kiln_shape_text {
  char text[KILN_MAX_RANK * 21];
} kiln_shape_text;

/* For messages: "2x3" or "scalar", and "0,2,1" or "none". */
KILN_API kiln_shape_text kiln_show_shape(int rank, const int64_t *shape);
KILN_API kiln_shape_text kiln_show_integers(int count, const int64_t *values);
#define KILN_SHAPE_OF(tensor) kiln_show_shape((tensor)->rank, (tensor)->shape).text

/* Several tensors over one shape. */
typedef struct kiln_axes {
  int rank, tensors;
  int64_t shape[KILN_MAX_RANK];
  int64_t strides[KILN_MAX_INPUTS + KILN_MAX_OUTPUTS][KILN_MAX_RANK];
} kiln_axes;

/* Gives the fewest axes that walk the same elements. It drops axes of size 1, sorts the rest by the
 * strides of tensor `key`, fastest first, and merges neighbours that are contiguous in every
 * tensor. At least one axis is left, and those past the rank get size 1 and stride 0. */
KILN_API kiln_axes kiln_simplify_axes(const kiln_axes *axes, int key);

#endif
