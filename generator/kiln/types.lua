-- Element types.
local types = {}

--- What a tensor may hold.
types.names = { "f64", "f32", "f16", "bf16", "i32", "i8" }

---@type table<string, integer>
types.bytes = { f64 = 8, f32 = 4, f16 = 2, bf16 = 2, i32 = 4, i8 = 1, i64 = 8 }

--- The C type that computes in each, or holds its bits.
---@type table<string, string>
types.c = {
  f64 = "double",
  f32 = "float",
  f16 = "uint16_t",
  bf16 = "uint16_t",
  i64 = "int64_t",
  i32 = "int32_t",
  i8 = "int8_t",
}

--- Reads `F16`, `fp16` and `int8` as well.
---@param word string
---@return string?
function types.canonical(word)
  local name = word:lower():gsub("^fp", "f"):gsub("^int", "i")
  return name ~= "i64" and types.bytes[name] and name or nil
end

--- What a function computes in, given its tensors' types.
---@param fn kiln.Function
---@param tensors string[]
---@return string
function types.compute(fn, tensors)
  local integers = true
  for _, name in ipairs(tensors) do
    if name == "f64" then
      return "f64"
    end
    integers = integers and name:sub(1, 1) == "i"
  end
  return not integers and "f32" or fn.integral and "i64" or "f64"
end

return types
