-- A fused function's header: the same steps in each compute type, for GPU and CPU kernels alike.
local lists = require("kiln.lists")
local operations = require("kiln.operations")
local text = require("kiln.emit.text")
local types = require("kiln.types")

---@param step kiln.Step
---@param compute string
---@return string
local function c_of(step, compute)
  if step.operation == "number" then
    -- Hexadecimal is exact, and never reads as an integer literal.
    local format = compute == "i64" and "%d" or compute == "f32" and "(float)%a" or "%a"
    return format:format(step.number)
  elseif step.operation == "input" or step.operation == "scalar" then
    return ("%s[%d]"):format(step.operation == "input" and "in" or "scalar", step.of[1] - 1)
  end
  local operation = operations[step.operation]
  local arguments = lists.map(step.of, function(of)
    return "t" .. of
  end)
  local format = operation.c
  if compute == "i64" and operation.i64 ~= nil then
    format = operation.i64 or nil
  end
  return format and format:format(table.unpack(arguments))
    or ("kiln_%s_%s(%s)"):format(step.operation, compute, table.concat(arguments, ", "))
end

---@param out kiln.Text
---@param fn kiln.Function
---@param compute string
local function add_body(out, fn, compute)
  local c = types.c[compute]
  out:add("")
  out:add(
    "static inline void kiln_fn_%s(const %s *in, const %s *scalar, %s *out) {",
    compute,
    c,
    c,
    c
  )
  for index, step in ipairs(fn.steps) do
    out:add("  __attribute__((unused)) const %s t%d = %s;", c, index, c_of(step, compute))
  end
  for index, result in ipairs(fn.results) do
    out:add("  out[%d] = t%d;", index - 1, result)
  end
  out:add("  (void)scalar;")
  out:add("}")
end

---@param fn kiln.Function
---@return string
return function(fn)
  local out = text.c()
  out:add('#include "kiln/kernel/math.h"')
  out:add("")
  out:add("enum { INPUTS = %d, OUTPUTS = %d, SCALARS = %d };", #fn.inputs, #fn.outputs, #fn.scalars)
  add_body(out, fn, "f32")
  add_body(out, fn, "f64")
  if fn.integral then
    add_body(out, fn, "i64")
  else
    out:add("")
    out:add("/* Never called: this function computes integers in f64. */")
    out:add("static inline void kiln_fn_i64(const int64_t *, const int64_t *, int64_t *) {")
    out:add("  __builtin_unreachable();")
    out:add("}")
  end
  return out:finish()
end
