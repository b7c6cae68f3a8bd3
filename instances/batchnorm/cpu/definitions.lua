-- BatchNorm's CPU algorithms, for each op.
local shared = require("batchnorm.parameters")

local definitions = {}

---@param op kiln.BatchnormOp
---@param general boolean
---@return kiln.Definition
function definitions.of(op, general)
  return {
    doc = general and "Takes any problem of its function: it reads types and strides at run time."
      or "Each thread takes a tile of channels through every pass, while that is in its cache. Where tiles are too few, threads share K.",
    runs_on = "cpu",
    general = general,
    kernels = { "run" },
    frames = { "batchnorm/cpu/frame.c" },
    parameters = shared.parameters(op, general, {
      shared.derived("inference", "boolean", op == "infer"),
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
          return p.vector_dim == "m" and 8 or general and 256 or 1024
        end,
        default_doc = "8 along M, 1024 along K",
        doc = "Values of a channel that are summed before they join its f64 totals.",
      },
    }),
    rules = general and { shared.function_rule } or {
      shared.function_rule,
      shared.type_rule,
      {
        name = "along M, a piece is at most 16 rows",
        holds = function(p)
          return p.vector_dim == "k" or p.piece <= 16
        end,
      },
    },
  }
end

return definitions
