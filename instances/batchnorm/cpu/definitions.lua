-- BatchNorm's CPU algorithms, for each op.
local common = require("common.parameters")
local shared = require("batchnorm.parameters")

local definitions = {}

---@param op kiln.BatchnormOp
---@param general boolean
---@return kiln.Definition
function definitions.of(op, general)
  return {
    doc = general and "Takes any problem of its function: it reads types and strides at run time."
      or "Each thread takes a tile of channels through every pass, while that is in its "
        .. "cache. Where tiles are too few, threads split K.",
    runs_on = "cpu",
    general = general,
    kernel_file = "batchnorm/cpu_tiled/kernel.c",
    plan_file = "batchnorm/cpu_tiled/plan.c",
    kernels = { "run" },
    frames = { "batchnorm/cpu/frame.c", "common/cpu_convert.c" },
    parameters = shared.parameters(op, "cpu", general, {
      common.derived("inference", "boolean", op == "infer"),
      shared.vector_dim("v", general and "k" or nil),
      {
        name = "channels",
        kind = "integer",
        tag = "c",
        most = 1024,
        default = function(p)
          return p.vector_dim == "m" and 1024 or 64
        end,
        default_doc = "1024 along M, 64 along K",
        doc = "The most channels in a tile.",
      },
      {
        name = "piece",
        kind = "integer",
        tag = "p",
        most = 1024,
        default = function(p)
          return (general or p.vector_dim == "m") and 256 or 1024
        end,
        default_doc = "256 along M, 1024 along K",
        doc = "Values of each channel in one call of an inner loop.",
      },
      common.bypass_cache,
    }),
    rules = general and { shared.function_rule } or {
      shared.function_rule,
      shared.type_rule,
      {
        name = "to bypass the cache, tiles and pieces are multiples of 32",
        holds = function(p)
          return not p.bypass_cache or p.channels % 32 == 0 and p.piece % 32 == 0
        end,
      },
    },
  }
end

return definitions
