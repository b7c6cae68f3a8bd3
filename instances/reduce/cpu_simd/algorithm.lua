local definitions = require("rows.definitions")
local ops = require("reduce.ops")

---@param op string
---@return kiln.Definition?
return function(op)
  return definitions.cpu_simd(ops[op])
end
