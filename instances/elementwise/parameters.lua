-- The parameters and rules that elementwise algorithms share.
local types = require("kiln.types")

local shared = {}

---@param number integer
---@return boolean
function shared.is_power_of_two(number)
  return number & (number - 1) == 0
end

--- The bytes of the largest element among an instance's tensors.
---@param p table<string, any>
---@return integer
function shared.widest(p)
  local widest = 1
  for _, name in ipairs(p.type) do
    widest = math.max(widest, types.bytes[name])
  end
  return widest
end

---@type kiln.Parameter
shared.fn = {
  name = "fn",
  kind = "function",
  headline = true,
  doc = "The fused function, or `all`.",
}

---@type kiln.Parameter
shared.type = {
  name = "type",
  kind = "type",
  per_tensor = true,
  headline = true,
  default_doc = "each that the function lists",
  doc = "The element type.",
}

---@type kiln.Parameter
shared.compute = {
  name = "compute",
  kind = "type",
  derived = true,
  default = function(p)
    return types.compute(p.fn, p.type)
  end,
  doc = "What the function computes in.",
}

---@type kiln.Parameter
shared.block = {
  name = "block",
  kind = "integer",
  default = 256,
  headline = true,
  tag = "b",
  doc = "Threads in a block.",
}

---@type kiln.Parameter
shared.vector = {
  name = "vector",
  kind = "integer",
  per_tensor = true,
  headline = true,
  tag = "v",
  default = function(p)
    return 16 // shared.widest(p)
  end,
  default_doc = "16 bytes of the widest type",
  doc = "Elements in one load or store.",
}

---@type kiln.Parameter
shared.index = {
  name = "index",
  kind = "choice",
  choices = { "32", "64" },
  default = "32",
  tag = "i",
  macro = "KILN_INDEX_BITS",
  doc = "Bits in an index: 32, or 64 for tensors of about 2³¹ elements and more.",
}

---@type kiln.Parameter
shared.bypass_cache = {
  name = "bypass_cache",
  kind = "boolean",
  default = false,
  tag = "nt",
  doc = "Write whole cache lines straight to memory, without reading them first.",
}

---@type kiln.Rule
shared.vector_rule = {
  name = "each vector is a power of two, of at most 16 bytes",
  holds = function(p)
    for index, vector in ipairs(p.vector) do
      if not shared.is_power_of_two(vector) or vector * types.bytes[p.type[index]] > 16 then
        return false
      end
    end
    return true
  end,
}

---@param p table<string, any>
---@return integer
function shared.threads(p)
  return p.block
end

return shared
