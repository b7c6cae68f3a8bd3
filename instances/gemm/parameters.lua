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

--- A copy of a table, with some other values.
---@generic T: table
---@param base T
---@param changes table
---@return T
function shared.changed(base, changes)
  local copy = {}
  for _, from in ipairs({ base, changes }) do
    for key, value in pairs(from) do
      copy[key] = value
    end
  end
  return copy
end

---@param definition kiln.Definition
---@param name string
---@return table
function shared.parameter(definition, name)
  return lists.filter(definition.parameters, function(parameter)
    return parameter.name == name
  end)[1]
end

--- An algorithm that is made from another. In `changes`, `parameters` and `rules` go by the name of
--- one of the other's, and list what takes its place.
---@param base kiln.Definition
---@param changes table
---@return kiln.Definition
function shared.extended(base, changes)
  local definition = shared.changed(base, changes)
  for _, key in ipairs({ "parameters", "rules" }) do
    local unused = shared.changed(changes[key] or {}, {})
    local parts = lists.map(base[key], function(item)
      local others = unused[item.name]
      unused[item.name] = nil
      return others or { item }
    end)
    assert(not next(unused), "there is nothing of that name to replace")
    definition[key] = lists.join(table.unpack(parts))
  end
  return definition
end

---@param side string
---@return kiln.Parameter
function shared.operand_type(side)
  return {
    name = side .. "_type",
    kind = "type",
    tag = side,
    default = function(p)
      return p.type
    end,
    default_doc = "`type`",
    doc = ("The type of %s."):format(side),
  }
end

--- For an algorithm whose operands are mostly contiguous along K.
---@param side string
---@return kiln.Parameter
function shared.along_k(side)
  return {
    name = side .. "_vector_dim",
    kind = "choice",
    choices = { side == "a" and "m" or "n", "k" },
    default = "k",
    tag = side,
    doc = ("The axis along which %s is contiguous."):format(side),
  }
end

---@type kiln.Parameter
shared.scaled_d_type = {
  name = "d_type",
  kind = "type",
  tag = "d",
  default = function(p)
    return types.bits[p.type] == 16 and p.type or "bf16"
  end,
  default_doc = "`type`; bf16 for 8-bit types",
  doc = "The type of d. c and the epilogue's inputs may be any mix of f32, f16 and bf16.",
}

---@type kiln.Rule
shared.float_result_rule = {
  name = "d is f32, f16 or bf16",
  holds = function(p)
    return p.d_type == "f32" or p.d_type == "f16" or p.d_type == "bf16"
  end,
}

--- Whether kiln/kernel/widen.h takes one type to the other.
---@param narrow string
---@param wide string
---@return boolean
function shared.widens(narrow, wide)
  local codes = types.bits[narrow] <= 8 and narrow ~= "bool" and narrow ~= "e8m0"
  return codes and (wide == "f16" or wide == "bf16") and types.holds(wide, narrow)
end

shared.two_batch_axes =
  shared.changed(common.derived("batch_axes", "integer", 2), { macro = "BATCH_AXES" })

return shared
