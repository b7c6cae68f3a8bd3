local gpu = require("batchnorm.gpu.definitions")

local by_op = {
  batchnorm_fwd = {
    doc = "For long K. Groups of blocks leave partial Welford states in the workspace; a second "
      .. "kernel merges them and writes y.",
    kernel_file = "batchnorm/multiblock/forward.c",
    kernels = { "measure", "finish" },
    per_unit = 1,
  },
  batchnorm_bwd = {
    doc = "For long K. Groups of blocks leave partial sums in the workspace; a last kernel adds "
      .. "them and writes dx.",
    kernel_file = "batchnorm/multiblock/backward.c",
    kernels = { "measure", "finish", "sum" },
    per_unit = 1,
  },
}

---@param op string
---@return kiln.Definition?
return function(op)
  return by_op[op] and gpu.of(op:match("_(.*)"), by_op[op])
end
