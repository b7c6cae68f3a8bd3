-- Element types: the table of include/kiln/type_table.h, which kiln-gen is built with.
local host = require("kiln.host")

local types = {}

--- What a tensor may hold, in the table's order.
---@type string[]
types.names = {}

--- Every name and alias.
---@type string[]
types.words = {}

---@type table<string, kiln.Type>
types.row = {}

---@type table<string, integer>
types.bits = {}

--- Of an element. A type of under 8 bits has none, so that arithmetic with it fails.
---@type table<string, integer>
types.bytes = {}

--- The C type that computes in each, or holds its bits.
---@type table<string, string>
types.c = { f64 = "double", f32 = "float" }

---@type table<string, string>
local name_of = {}

for _, row in ipairs(host.types) do
  local name = row.name
  table.insert(types.names, name)
  for word in (name .. " " .. row.aliases):gmatch("%S+") do
    table.insert(types.words, word)
    name_of[word] = name
  end
  types.row[name], types.bits[name] = row, row.bits
  types.bytes[name] = row.bits >= 8 and row.bits // 8 or nil
  local sign = row.class == "signed" and "" or "u"
  types.c[name] = types.c[name] or ("%sint%d_t"):format(sign, math.max(row.bits, 8))
end

--- Reads `F16`, `fp16` and `half` as well. kiln-gen sets no locale, so case is ASCII's.
---@param word string
---@return string?
function types.canonical(word)
  return name_of[word:lower()]
end

---@param name string
---@return boolean
function types.is_float(name)
  return types.row[name].class == "float"
end

--- bool counts: it is the integers 0 and 1.
---@param name string
---@return boolean
function types.is_integer(name)
  return not types.is_float(name)
end

--- Whether `name` holds every value of `other` exactly.
---@param name string
---@param other string
---@return boolean
function types.holds(name, other)
  return types.row[name].holds[other]
end

--- What a function computes in, given its tensors' types, as kiln_type_compute and
--- kiln_type_compute_cast have it.
---@param fn kiln.Function
---@param tensors string[]
---@return string
function types.compute(fn, tensors)
  local integers, wide = true, false
  for _, name in ipairs(tensors) do
    integers = integers and types.is_integer(name)
    wide = wide or types.bits[name] > 32
  end
  if integers then
    return fn.integral and "i64" or "f64"
  end
  local float = wide and "f64" or "f32"
  local is_cast = #fn.tensors == 2 and #fn.steps == 1
  local rounds_twice = is_cast and not types.holds(float, tensors[1]) and tensors[2] ~= float
  return rounds_twice and "i64" or float
end

return types
