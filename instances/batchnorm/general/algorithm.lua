-- The multiblock and stream algorithms, with nothing known beforehand.
local gpu = require("batchnorm.gpu.definitions")

local by_op = {
  batchnorm_fwd = {
    kernel_file = "batchnorm/general/forward.c",
    plan_file = "batchnorm/multiblock/plan.c",
    kernels = { "measure", "finish", "merge" },
  },
  batchnorm_bwd = {
    kernel_file = "batchnorm/multiblock/backward.c",
    plan_file = "batchnorm/multiblock/plan.c",
    kernels = { "measure", "finish", "sum" },
  },
  batchnorm_infer = {
    kernel_file = "batchnorm/stream/kernel.c",
    plan_file = "batchnorm/single/plan.c",
    kernels = { "run" },
  },
}

---@param op string
---@return kiln.Definition
return function(op)
  return gpu.of(op:match("_(.*)"), {
    doc = "Takes any problem of its function: it reads types and strides at run time, and works"
      .. " in f64.",
    kernel_file = by_op[op].kernel_file,
    plan_file = by_op[op].plan_file,
    kernels = by_op[op].kernels,
    general = true,
    per_unit = 4,
  })
end
