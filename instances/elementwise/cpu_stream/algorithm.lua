local common = require("common.parameters")
local cpu = require("elementwise.cpu.parameters")
local shared = require("elementwise.parameters")

---@type kiln.Definition
return {
  doc = "Walks the output in memory order with vector loops, at any rank and with any strides.",
  runs_on = "cpu",
  kernels = { "run" },
  frames = { "elementwise/cpu/walk.c" },
  parameters = {
    shared.fn,
    shared.type,
    {
      name = "piece",
      kind = "integer",
      default = 2048,
      least = 64,
      most = 2048,
      headline = true,
      tag = "p",
      doc = "The most elements computed in one call of the inner loop.",
    },
    common.bypass_cache,
    shared.compute,
    cpu.widest,
  },
}
