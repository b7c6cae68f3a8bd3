-- The parameters and rules that elementwise algorithms share.
local common = require("common.parameters")
local types = require("kiln.types")

local shared = {}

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

---@type kiln.Rule
shared.vector_rule = {
  name = "each vector is a power of two, of at most 16 bytes",
  holds = function(p)
    for index, vector in ipairs(p.vector) do
      if not common.is_power_of_two(vector) or vector * types.bytes[p.type[index]] > 16 then
        return false
      end
    end
    return true
  end,
}

---@param p table<string, any>
---@return kiln.Expected
function shared.expects(p)
  local run = {}
  for index, vector in ipairs(p.vector) do
    local access = index <= #p.fn.inputs and "loads" or "stores"
    run[access] = run[access] or vector * types.bytes[p.type[index]] == 16
  end
  return { run = run }
end

---@param p table<string, any>
---@return integer
function shared.threads(p)
  return p.block
end

return shared
