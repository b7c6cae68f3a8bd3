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
  return p.type == "f64" and "f64" or p.type == "i8" and "i32" or "f32"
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
      return p.type == "i8" and "i32" or p.type
    end,
    default_doc = "`type`; i32 for i8",
    doc = "The type of d, c and the epilogue's inputs. Beside a 16-bit d, those may be f32 too.",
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
    name = "a and b are not i32, and are f64 where d is",
    holds = function(p)
      return p.type ~= "i32" and (p.d_type ~= "f64" or p.type == "f64")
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
