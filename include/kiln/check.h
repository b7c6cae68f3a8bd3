/* What a family's check/ folder is written with: its float64 reference, and the problems that the
 * self-test gives its instances. See docs/ops.md.
 *
 * The kiln command and packs link this code. The library does not, so it may exit when it has no
 * memory. */
#ifndef KILN_CHECK_H
#define KILN_CHECK_H

#include <inttypes.h>

#include "kiln/check/random.h"
#include "kiln/check/strings.h"
#include "kiln/pack.h"

#define KILN_COUNT(array) ((int)(sizeof(array) / sizeof(array)[0]))

/* Zeroed, for free(). */
__attribute__((returns_nonnull)) void *kiln_allocate(size_t count, size_t size);

/* References ---------------------------------------------------------------------------------- */

typedef enum kiln_data_kind {
  KILN_DATA_RANDOM,   /* floats in (-2, 2), integers over most of a byte, and i64 of any size */
  KILN_DATA_INTEGERS, /* -8 to 8, on which most arithmetic is exact */
  KILN_DATA_ANY_BITS, /* subnormals, infinities and NaNs too */
  KILN_DATA_POSITIVE, /* floats in (0, 1): their sums only grow, which shows how they were added */
  KILN_DATA_KINDS
} kiln_data_kind;

/* A problem, with its inputs' values on the host. */
typedef struct kiln_case {
  const kiln_problem *problem;
  const kiln_problem_info *info;
  const char *target;            /* of the device that runs it */
  void *inputs[KILN_MAX_INPUTS]; /* each one's first element */
  uint32_t given;                /* a bit for each input whose values are the user's */
  kiln_data_kind kind;           /* of the other inputs' values */
  uint64_t seed;
  kiln_device *device; /* that runs it */
} kiln_case;

/* The place of an input, or -1. */
int kiln_input_named(const kiln_case *on, const char *name);
double kiln_input_value(const kiln_case *on, int input, int64_t offset);
/* An input's value at a coordinate of a shape of that rank, which it broadcasts to. */
double kiln_broadcast_value(const kiln_case *on, int input, int rank, const int64_t *coord);
void kiln_set_input(const kiln_case *on, int input, int64_t offset, double value);
/* The integers of an option such as "perm". Returns how many, or 0 without the option. */
int kiln_option_integers(const kiln_case *on, const char *key, int64_t values[KILN_MAX_RANK]);
bool kiln_option_is(const kiln_case *on, const char *key, const char *value);
kiln_range kiln_exactly(double value);

typedef struct kiln_reference {
  /* Whatever `expect` needs, worked out once. It is released with free(). May be NULL. */
  void *(*prepare)(const kiln_case *on);
  /* The results that are right for one element, before they are rounded to the output's type. */
  kiln_range (*expect)(const kiln_case *on, const void *prepared, int output, const int64_t *coord);
  /* Where integer arithmetic leaves one right result, gives that and returns true: a kiln_range
   * cannot hold every i64. May be NULL. */
  bool (*expect_integer)(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord, int64_t *result);
  /* Turns random inputs into ones that suit the op, such as a variance that is x's. May be NULL. */
  void (*complete)(const kiln_case *on);
  /* The terms that one call of `expect` sums, which bounds how many are affordable. May be NULL. */
  int64_t (*terms)(const kiln_case *on);
  bool reduces;    /* right results differ throughout, with the order of their sums */
  bool multiplies; /* each term is a product, so reports give the op's FLOP/s */
  /* Instead, where the terms do not tell them: the FLOPs, from the shapes alone. May be NULL. */
  double (*flops)(const kiln_case *on);
  /* Whether a run must leave an element as it was. May be NULL. */
  bool (*is_left)(const kiln_case *on, const void *prepared, int output, const int64_t *coord);
} kiln_reference;

/* The self-test's problems -------------------------------------------------------------------- */

typedef enum kiln_suite_size {
  KILN_SUITE_SMALL, /* for a simulator or a sanitizer: the same kinds, fewer and smaller */
  KILN_SUITE_FULL,
  KILN_SUITE_WIDE /* also several tiles for each multiprocessor of a large GPU */
} kiln_suite_size;

typedef struct kiln_test_problem {
  char *line;
  kiln_data_kind kind;
  uint64_t seed;
  bool common; /* other instances get the same line and data */
} kiln_test_problem;

/* The problems for one instance. */
typedef struct kiln_suite {
  kiln_instance_info of;
  const kiln_function *function;
  kiln_suite_size size;
  kiln_random random; /* the instance's own */

  /* The rest is the self-test's. */
  uint64_t seed;
  bool reduces;
  int least, count;
  kiln_test_problem *problems;
} kiln_suite;

/* Adds a problem's line, with a kind of data at random. */
__attribute__((format(printf, 2, 3))) void kiln_offer(kiln_suite *to, const char *format, ...);
/* Marks the latest problem as a large one that many instances get. */
void kiln_offer_to_many(kiln_suite *of);

static inline int64_t kiln_draw(kiln_suite *of, int64_t least, int64_t most) {
  return kiln_random_between(&of->random, least, most);
}

/* Makes the problems of one algorithm's instances. */
typedef struct kiln_maker {
  const char *algorithm;
  void (*make)(kiln_suite *to);
  int least; /* that an instance must accept, with any seed. A general one must accept all */
} kiln_maker;

typedef struct kiln_problems {
  /* It ends in the maker for every other algorithm, whose name is NULL. That one sees no parameters
   * but the types. */
  const kiln_maker *makers;
  /* An algorithm with no type among its parameters may have been written for any one. This gives
   * the parameters that would stand for a type, or "" if the ops do not take it. May be NULL. */
  kiln_string (*parameters_for)(kiln_type type);
} kiln_problems;

/* The generator writes a table of these, from each family's FAMILY_reference and FAMILY_problems.
 */
typedef struct kiln_check {
  const char *family; /* NULL ends the table */
  const kiln_reference *reference;
  const kiln_problems *problems;
} kiln_check;

extern KILN_API const kiln_check kiln_checks[];

#endif
