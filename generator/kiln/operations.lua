-- The operations that a fused function is made of. kiln_operation in pack.h lists the same ones.

---@class kiln.Operation
---@field arity integer
---@field cost integer roughly, f32 instructions
---@field c? string its C; without this, a call of kiln_NAME_TYPE
---@field integral? boolean integers in give an integer out
---@field i64? string|false its C for integers, where that differs; false for the call
---@field callable? boolean expressions call it by name

---@type table<string, kiln.Operation>
return {
  neg = { arity = 1, cost = 0, c = "-%s", integral = true, i64 = "kiln_sub_i64(0, %s)" },
  add = { arity = 2, cost = 1, c = "%s + %s", integral = true, i64 = false },
  sub = { arity = 2, cost = 1, c = "%s - %s", integral = true, i64 = false },
  mul = { arity = 2, cost = 1, c = "%s * %s", integral = true, i64 = false },
  div = { arity = 2, cost = 9, c = "%s / %s" },
  lt = { arity = 2, cost = 1, c = "%s < %s", integral = true },
  le = { arity = 2, cost = 1, c = "%s <= %s", integral = true },
  eq = { arity = 2, cost = 1, c = "%s == %s", integral = true },
  ne = { arity = 2, cost = 1, c = "%s != %s", integral = true },
  where = { arity = 3, cost = 1, c = "%s != 0 ? %s : %s", integral = true, callable = true },
  abs = { arity = 1, cost = 1, integral = true, callable = true },
  min = { arity = 2, cost = 1, integral = true, callable = true },
  max = { arity = 2, cost = 1, integral = true, callable = true },
  floor = { arity = 1, cost = 2, integral = true, i64 = "%s", callable = true },
  ceil = { arity = 1, cost = 2, integral = true, i64 = "%s", callable = true },
  round = { arity = 1, cost = 2, integral = true, i64 = "%s", callable = true },
  sqrt = { arity = 1, cost = 9, callable = true },
  exp = { arity = 1, cost = 15, callable = true },
  expm1 = { arity = 1, cost = 25, callable = true },
  log = { arity = 1, cost = 28, callable = true },
  log1p = { arity = 1, cost = 36, callable = true },
  tanh = { arity = 1, cost = 16, callable = true },
  erf = { arity = 1, cost = 18, callable = true },
  pow = { arity = 2, cost = 250, callable = true },
  sigmoid = { arity = 1, cost = 13, callable = true },
  silu = { arity = 1, cost = 12, callable = true },
  gelu = { arity = 1, cost = 22, callable = true },
  gelu_tanh = { arity = 1, cost = 24, callable = true },
  dsilu = { arity = 1, cost = 30, callable = true },
  dgelu = { arity = 1, cost = 26, callable = true },
}
