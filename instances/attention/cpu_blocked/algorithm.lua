local define = require("attention.cpu.definition")

---@param op string
---@return kiln.Definition
return function(op)
  return define(op, false)
end
