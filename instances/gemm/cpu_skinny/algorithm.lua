local cpu = require("gemm.cpu.parameters")
local gpu = require("gemm.gpu.parameters")
local shared = require("gemm.parameters")
local types = require("kiln.types")

---@type kiln.Definition
return {
  doc = "For M or N up to 32. The long operand, which it calls b, is read in place and widened in "
    .. "registers.",
  runs_on = "cpu",
  kernels = { "run" },
  frames = cpu.frames,
  parameters = {
    shared.epilogue,
    { name = "type", kind = "type", headline = true, doc = "The type of the long operand." },
    {
      name = "sum_type",
      kind = "type",
      tag = "s",
      default = shared.sum_type.default,
      default_doc = "f32; f64 for f64; i32 for i8",
      doc = "The accumulators' type. With i8, f32 serves a short operand of floats.",
    },
    gpu.vector_dim("b"),
    cpu.micro,
    {
      name = "lines",
      kind = "integer",
      default = 8,
      most = 64,
      tag = "l",
      doc = "Where b is contiguous along N, the rows of it that are streamed together.",
    },
  },
  rules = {
    shared.epilogue_rule,
    cpu.registers_rule,
    {
      name = "b is a float or i8",
      holds = function(p)
        return types.is_float(p.type) or p.type == "i8"
      end,
    },
    {
      name = "sum_type is its default, or f32 with i8",
      holds = function(p)
        return p.sum_type == shared.sum_type.default(p) or (p.type == "i8" and p.sum_type == "f32")
      end,
    },
  },
}
