local define = require("attention.tiled.definition")

---@param op string
---@return kiln.Definition
return function(op)
  return define(op, false)
end
