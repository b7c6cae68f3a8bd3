local common = require("common.parameters")
local conv = require("conv.definitions")
local cpu = require("gemm.cpu.parameters")
local lists = require("kiln.lists")
local shared = require("gemm.parameters")

---@param op string
---@return kiln.Definition
return function(op)
  local direction = conv.direction[op]
  return {
    doc = "For depthwise filters and other narrow groups, in any memory order. Its vectors go "
      .. "across the groups. It reads the tensors' types at run time, and sums in f32.",
    runs_on = "cpu",
    kernel_file = direction == "weight" and "conv/cpu_depthwise/weight.c" or nil,
    kernels = { "run" },
    frames = lists.join(cpu.frames, { "conv/cpu_depthwise/frame.c" }),
    parameters = {
      shared.epilogue,
      common.derived("sum_type", "type", "f32"),
      {
        name = "groups",
        kind = "integer",
        least = 16,
        most = 256,
        headline = true,
        tag = "g",
        doc = "The most groups that are summed together.",
      },
    },
    rules = { shared.epilogue_rule, conv.floats_rule(direction) },
  }
end
