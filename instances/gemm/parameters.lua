-- The parameters and rules that GEMM algorithms share.
local common = require("common.parameters")
local lists = require("kiln.lists")
local types = require("kiln.types")

local shared = {}

---@param axes string[]
---@param ... integer
---@return table
function shared.tile_of(axes, ...)
  ---@type table
  local tile = { ... }
  for index, axis in ipairs(axes) do
    tile[axis] = tile[index]
  end
  return tile
end

--- The bytes of an element of a or b.
---@param p table<string, any>
---@return integer
function shared.size(p)
  return types.bytes[p.type]
end

---@type kiln.Parameter
shared.epilogue = {
  name = "epilogue",
  kind = "function",
  default = "copy",
  doc = "The function fused on the result, or `all`.",
}

---@type kiln.Rule
shared.epilogue_rule = {
  name = "the epilogue has one output, and at most 5 inputs and 6 scalars",
  holds = function(p)
    return #p.epilogue.outputs == 1 and #p.epilogue.inputs <= 5 and #p.epilogue.scalars <= 6
  end,
}

shared.sum_type = common.derived("sum_type", "type", function(p)
  return types.is_integer(p.type) and "i32" or types.holds("f32", p.type) and "f32" or "f64"
end)

--- What a tuned GPU instance's parameters start with.
---@type kiln.Parameter[]
shared.head = {
  shared.epilogue,
  { name = "type", kind = "type", headline = true, doc = "The type of a and b." },
  {
    name = "d_type",
    kind = "type",
    tag = "d",
    default = function(p)
      return types.is_integer(p.type) and "i32" or p.type
    end,
    default_doc = "`type`; i32 for i8",
    doc = "The type of d, c and the epilogue's inputs. Those may be any mix of f32, f16 and bf16.",
  },
  shared.sum_type,
  common.derived("compute", "type", function(p)
    return types.compute(p.epilogue, { p.type, p.d_type })
  end),
}

---@type kiln.Rule[]
shared.rules = {
  shared.epilogue_rule,
  {
    name = "a and b are floats or i8, and d has 8 to 32 bits unless they are f64",
    holds = function(p)
      local bits = types.bits[p.d_type]
      return (types.is_float(p.type) or p.type == "i8")
        and (bits >= 8 and bits <= 32 or p.type == "f64" and p.d_type == "f64")
    end,
  },
}

--- An algorithm's own parameters, and then its own rules, after those that all have.
---@param definition kiln.Definition
---@return kiln.Definition
function shared.tuned(definition)
  definition.parameters = lists.join(shared.head, definition.parameters)
  definition.rules = lists.join(shared.rules, definition.rules or {})
  return definition
end

return shared
