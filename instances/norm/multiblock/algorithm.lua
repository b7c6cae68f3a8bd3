local definitions = require("rows.definitions")
local ops = require("norm.ops")

---@param op string
---@return kiln.Definition?
return function(op)
  return definitions.multiblock(ops[op])
end
