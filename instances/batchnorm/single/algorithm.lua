local gpu = require("batchnorm.gpu.definitions")

local doc = "One block takes a tile of channels through every pass, in one launch. What fits in "
  .. "its slices stays in registers, and the rest is read again."

local by_op = {
  batchnorm_fwd = { doc = doc, kernel_file = "batchnorm/single/forward.c", kernels = { "run" } },
  batchnorm_bwd = { doc = doc, kernel_file = "batchnorm/single/backward.c", kernels = { "run" } },
}

---@param op string
---@return kiln.Definition?
return function(op)
  return by_op[op] and gpu.of(op:match("_(.*)"), by_op[op])
end
