local conv = require("conv.definitions")

---@param op string
---@return kiln.Definition
return function(op)
  return conv.gathering("ampere", conv.direction[op])
end
