local conv = require("conv.definitions")
local gpu = require("gemm.gpu.parameters")
local lists = require("kiln.lists")
local shared = require("gemm.parameters")

---@param op string
---@return kiln.Definition
return function(op)
  local direction = conv.direction[op]
  local definition = conv.on_gpu("hopper", direction)
  definition.parameters = lists.map(definition.parameters, function(parameter)
    local axis = conv.contiguous[direction][parameter.name]
    return axis and gpu.fixed_choice(parameter.name, parameter.choices, axis) or parameter
  end)
  table.insert(definition.rules, {
    name = "the type is f16 or bf16, and a step is 64 channels",
    holds = function(p)
      return shared.size(p) == 2 and p.tile.k == 64
    end,
  })
  return definition
end
