local definitions = require("rows.definitions")
local ops = require("softmax.ops")

---@param op string
---@return kiln.Definition?
return function(op)
  return definitions.general(ops[op])
end
