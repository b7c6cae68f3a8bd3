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
  ROW(KILN_BOOL, 9,  bool, BOOL,      8,   0,   0,    0, NONE,   "b1", 6, "boolean")
/* clang-format on */

#endif
