/* The table of element types. C expands it, kiln-gen lends it to Lua, and other languages read it
 * through kiln_type_describe. docs/types.md explains the columns, and how to add a row.
 *
 * Values count up from 1 and never change. kiln_type_info has a field for each column. */
#ifndef KILN_TYPE_TABLE_H
#define KILN_TYPE_TABLE_H

/* clang-format off */
#define KILN_TYPE_TABLE(ROW)                                                                       \
  /*  constant value name  class   bits  exp mant  bias specials NumPy DLPack aliases */           \
  ROW(KILN_F64,  1,  f64,  FLOAT,    64,  11,  52, 1023, IEEE,   "f8", 2, "fp64 float64 double")   \
  ROW(KILN_F32,  2,  f32,  FLOAT,    32,   8,  23,  127, IEEE,   "f4", 2, "fp32 float32 float")    \
  ROW(KILN_F16,  3,  f16,  FLOAT,    16,   5,  10,   15, IEEE,   "f2", 2, "fp16 float16 half")     \
  ROW(KILN_BF16, 4,  bf16, FLOAT,    16,   8,   7,  127, IEEE,   "",   4, "bfloat16")              \
  ROW(KILN_I32,  5,  i32,  SIGNED,   32,   0,   0,    0, NONE,   "i4", 0, "int32")                 \
  ROW(KILN_I8,   6,  i8,   SIGNED,    8,   0,   0,    0, NONE,   "i1", 0, "int8")                  \
  ROW(KILN_I64,  7,  i64,  SIGNED,   64,   0,   0,    0, NONE,   "i8", 0, "int64")                 \
  ROW(KILN_U8,   8,  u8,   UNSIGNED,  8,   0,   0,    0, NONE,   "u1", 1, "uint8")                 \
  ROW(KILN_BOOL, 9,  bool, BOOL,      8,   0,   0,    0, NONE,   "b1", 6, "boolean")               \
  ROW(KILN_F8E4M3,     10, f8e4m3,     FLOAT,    8, 4, 3, 7,   FN,   "", 10, "float8_e4m3fn")      \
  ROW(KILN_F8E5M2,     11, f8e5m2,     FLOAT,    8, 5, 2, 15,  IEEE, "", 12, "float8_e5m2")        \
  ROW(KILN_F8E4M3FNUZ, 12, f8e4m3fnuz, FLOAT,    8, 4, 3, 8,   FNUZ, "", 11, "float8_e4m3fnuz")    \
  ROW(KILN_F8E5M2FNUZ, 13, f8e5m2fnuz, FLOAT,    8, 5, 2, 16,  FNUZ, "", 13, "float8_e5m2fnuz")    \
  ROW(KILN_I4,         14, i4,         SIGNED,   4, 0, 0, 0,   NONE, "", 0, "int4")                \
  ROW(KILN_U4,         15, u4,         UNSIGNED, 4, 0, 0, 0,   NONE, "", 1, "uint4")               \
  ROW(KILN_F4E2M1,     16, f4e2m1,     FLOAT,    4, 2, 1, 1,   NONE, "", 17, "float4_e2m1fn")      \
  ROW(KILN_E8M0,       17, e8m0,       FLOAT,    8, 8, 0, 127, FNU,  "", 14, "float8_e8m0fnu")
/* clang-format on */

#endif
