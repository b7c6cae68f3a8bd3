local definitions = require("pool.definitions")

---@param op string
---@return kiln.Definition
return function(op)
  return definitions.cpu(op, true)
end
