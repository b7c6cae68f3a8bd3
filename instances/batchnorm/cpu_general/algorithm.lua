local cpu = require("batchnorm.cpu.definitions")

---@param op string
---@return kiln.Definition
return function(op)
  return cpu.of(op:match("_(.*)"), true)
end
