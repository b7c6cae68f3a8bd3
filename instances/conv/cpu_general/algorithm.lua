local conv = require("conv.definitions")

---@param op string
---@return kiln.Definition
return function(op)
  return conv.of("cpu_general", conv.direction[op])
end
