local gpu = require("batchnorm.gpu.definitions")

local by_op = {
  batchnorm_infer = {
    doc = "One pass, in which each thread keeps its channels' coefficients in registers.",
    plan_file = "batchnorm/single/plan.c",
    kernels = { "run" },
    per_unit = 16,
  },
}

---@param op string
---@return kiln.Definition?
return function(op)
  return by_op[op] and gpu.of(op:match("_(.*)"), by_op[op])
end
