/* The type table: its rows agree with themselves and with their values. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kiln/check/values.h"
#include "support/test.h"

#define EACH_TYPE(type) for (kiln_type type = 1; (type) <= KILN_TYPE_COUNT; (type)++)

TEST(each_row_is_consistent) {
  EACH_TYPE (type) {
    const kiln_type_info *info = kiln_type_describe(type);
    CHECK(info->type == type && info->type_class == kiln_type_class_of(type));
    CHECK(info->bits == kiln_type_bits(type) && info->bits / 8 == kiln_type_size(type));
    CHECK(kiln_type_is_float(type) != kiln_type_is_integer(type));
    CHECK_EQUAL(info->exponent_bits + info->mantissa_bits,
                kiln_type_is_float(type) ? info->bits - (info->specials != KILN_SPECIALS_FNU) : 0);
    CHECK_EQUAL(kiln_type_bytes(type, 3), ceil(3 * info->bits / 8.0));
    CHECK_EQUAL(kiln_type_bytes(type, INT64_C(1) << 59), 0x1p56 * info->bits);
  }
}

TEST(a_value_that_is_no_type_has_no_row) {
  /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is the test */
  const kiln_type others[] = {KILN_NO_TYPE, (kiln_type)(KILN_TYPE_COUNT + 1), (kiln_type)-1};
  for (int i = 0; i < COUNT(others); i++) {
    CHECK(!kiln_type_describe(others[i]) && kiln_type_size(others[i]) == 0);
    CHECK(!kiln_type_is_integer(others[i]) && !kiln_type_is_float(others[i]));
    CHECK(!kiln_type_holds(others[i], KILN_BOOL) && !kiln_type_holds(KILN_F64, others[i]));
    CHECK_TEXT(kiln_type_name(others[i]), "none");
  }
}

static void check_names(void) {
  EACH_TYPE (type) {
    const kiln_type_info *info = kiln_type_describe(type);
    char *words = format_text("%s %s", info->name, info->aliases), *rest = NULL;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
      CHECK_EQUAL(kiln_type_from_name(word), type);
      for (char *letter = word; *letter; letter++)
        *letter = (char)(*letter >= 'a' ? *letter - 'a' + 'A' : *letter);
      kiln_problem *problem = problem_of("elementwise fn=copy x=%s:3 y=%s", word, word);
      CHECK_EQUAL(kiln_problem_describe(problem)->inputs[0]->type, type);
      CHECK_EQUAL(kiln_problem_describe(problem)->outputs[0]->type, type);
      kiln_problem_destroy(problem);
    }
    free(words);
  }
}

TEST(names_and_aliases_in_any_case) {
  check_names();
  CHECK(kiln_type_from_name("half") == KILN_F16 && kiln_type_from_name("bfloat16") == KILN_BF16);
  const char *const unknown[] = {NULL, "", " ", "f", "f320", "float1", "fp32 float32", "none"};
  for (int i = 0; i < COUNT(unknown); i++)
    CHECK_EQUAL(kiln_type_from_name(unknown[i]), KILN_NO_TYPE);
}

/* There the lower case of I is not i. */
TEST(names_in_turkish) {
  char folder[] = "/tmp/kiln-locale-XXXXXX";
  CHECK(mkdtemp(folder) && setenv("LOCPATH", folder, 1) == 0);
  /* NOLINTBEGIN(bugprone-command-processor,cert-env33-c): fixed commands */
  CHECK(system("localedef -i tr_TR -f ISO-8859-9 \"$LOCPATH/tr_TR\"") == 0);
  CHECK(setlocale(LC_ALL, "tr_TR") && system("rm -r \"$LOCPATH\"") == 0);
  /* NOLINTEND(bugprone-command-processor,cert-env33-c) */
  check_names();
}

/* Every code of up to 16 bits, and of wider types those whose middle bits are all alike. */
static bool holds_codes(kiln_type type, kiln_type other) {
  const int bits = kiln_type_bits(other);
  for (uint64_t i = 0; i < 1 << 16; i++) {
    kiln_any_element from = {0}, to = {0};
    const uint64_t middle = i & 0x80 ? (UINT64_MAX >> (64 - bits) >> 8) & ~UINT64_C(0xff) : 0;
    kiln_write_code(other, &from, 0, bits <= 16 ? i : i >> 8 << (bits - 8) | middle | (i & 0xff));
    const bool whole = kiln_type_is_integer(other);
    const long double value =
        whole ? (long double)kiln_read_integer(other, &from, 0) : kiln_read_value(other, &from, 0);
    if (whole)
      kiln_write_integer(type, &to, 0, (int64_t)value);
    else
      kiln_write_value(type, &to, 0, (double)value);
    const long double kept = kiln_type_is_integer(type)
                                 ? (long double)kiln_read_integer(type, &to, 0)
                                 : kiln_read_value(type, &to, 0);
    if (kept != value && !(isnan(kept) && isnan(value)))
      return false;
  }
  return true;
}

/* A type is not tried on itself, as a store may saturate an infinity that the type has. */
TEST(a_type_holds_another_just_if_it_keeps_its_values) {
  EACH_TYPE (type)
    EACH_TYPE (other)
      CHECK_THAT(kiln_type_holds(type, other) == (type == other || holds_codes(type, other)),
                 "%s and %s", kiln_type_name(type), kiln_type_name(other));
}

TEST(what_a_function_computes_in) {
  const struct {
    const char *line;
    kiln_type compute;
  } cases[] = {
      {"add a=f16:1 b=i32:1", KILN_F32},   {"add a=f16:1 b=f64:1", KILN_F64},
      {"add a=f16:1 b=i64:1", KILN_F64},   {"add a=u8:1 b=bool:1", KILN_I64},
      {"scale x=i64:1 alpha=3", KILN_I64}, {"scale x=i64:1 alpha=0.5", KILN_F64},
      {"copy x=i8:1 y=bf16", KILN_F32},    {"copy x=i32:1 y=f32", KILN_F32},
      {"copy x=i32:1 y=bf16", KILN_I64},   {"copy x=i64:1 y=f32", KILN_I64},
      {"scale x=i32:1 y=bf16", KILN_F32},
  };
  for (int i = 0; i < COUNT(cases); i++) {
    kiln_problem *problem = problem_of("elementwise fn=%s", cases[i].line);
    CHECK_TEXT(kiln_type_name(kiln_problem_describe(problem)->compute),
               kiln_type_name(cases[i].compute));
    kiln_problem_destroy(problem);
  }
}
