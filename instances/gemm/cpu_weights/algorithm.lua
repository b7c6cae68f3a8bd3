local cpu = require("gemm.cpu.parameters")
local shared = require("gemm.parameters")
local types = require("kiln.types")

---@type kiln.Definition
return {
  doc = "For up to 32 rows of activations. Narrow weights are read in place along K, and widened "
    .. "and scaled in registers.",
  runs_on = "cpu",
  takes_nibbles = true,
  kernels = { "run" },
  frames = cpu.frames,
  parameters = {
    shared.epilogue,
    { name = "weight_type", kind = "type", headline = true, doc = "The weights' type." },
    {
      name = "group",
      kind = "integer",
      default = 128,
      least = 16,
      most = 128,
      tag = "g",
      doc = "The weights along K that it gives one scale. A problem's blocks are multiples of it.",
    },
  },
  rules = {
    shared.epilogue_rule,
    {
      name = "the weights have 4 or 8 bits, and the group is a power of two",
      holds = function(p)
        local narrow = types.bits[p.weight_type] <= 8 and p.weight_type ~= "bool"
        return narrow and p.group & (p.group - 1) == 0
      end,
    },
  },
}
