local definitions = require("rows.definitions")
local ops = require("reduce.ops")

---@param op string
---@return kiln.Definition?
return function(op)
  return definitions.general(ops[op])
end
