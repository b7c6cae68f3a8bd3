local common = require("common.parameters")
local conv = require("conv.definitions")
local gpu = require("gemm.gpu.parameters")
local shared = require("gemm.parameters")
local types = require("kiln.types")

---@type kiln.Parameter[]
local parameters = {
  {
    name = "vector",
    kind = "integer",
    headline = true,
    tag = "v",
    doc = "A thread's channels. More than 1 is for channels last, and groups of one channel.",
  },
  {
    name = "strip",
    kind = "integer",
    most = 16,
    headline = true,
    tag = "p",
    doc = "A thread's neighbouring positions.",
  },
  {
    name = "taps",
    kind = "integer",
    most = 16,
    headline = true,
    tag = "t",
    doc = "Neighbouring taps that share their reads. Wider filters take several iterations. "
      .. "With 1, it takes any stride and dilation.",
  },
  {
    name = "step",
    kind = "integer",
    default = 1,
    most = 4,
    tag = "s",
    doc = "The stride along the strip. It is 1 for any stride of backward data.",
  },
  gpu.block,
  gpu.resident,
  common.index,
}

---@param op string
---@return kiln.Definition
return function(op)
  local direction = conv.direction[op]
  local weight = direction == "weight"
  return shared.tuned({
    doc = "For depthwise filters and other narrow groups, in any memory order. A thread sums a "
      .. "strip of positions, and reads what their windows share once.",
    runs_on = "gpu",
    kernel_file = weight and "conv/depthwise/weight.c" or nil,
    kernels = weight and { "run", "finish" } or { "run" },
    threads = gpu.threads,
    resident = gpu.resident_of,
    shared_bytes = function(p)
      return weight and 4 * p.block * (p.taps * p.vector | 1) or 32768
    end,
    dynamic_shared = not weight,
    -- Or else LLVM makes a strip's array one long vector, and copies all of it at each branch.
    amd_flags = "-mllvm -disable-promote-alloca-to-vector",
    expects = function(p)
      return { run = { loads = p.vector * shared.size(p) == 16 } }
    end,
    defines = function()
      return { conv.macro_of(direction), "CONV_AXES 3" }
    end,
    parameters = parameters,
    rules = {
      conv.floats_rule(direction),
      {
        name = "it computes in f32, and stores floats",
        holds = function(p)
          return p.compute == "f32" and types.is_float(p.d_type) and types.bits[p.d_type] >= 16
        end,
      },
      {
        name = "the vector and the strip are powers of two, and the vector has at most 16 bytes",
        holds = function(p)
          return gpu.is_vector(p, p.vector) and common.is_power_of_two(p.strip)
        end,
      },
      {
        name = "a step other than 1 has several taps, and is not for backward data",
        holds = function(p)
          return p.step == 1 or p.taps > 1 and direction ~= "data"
        end,
      },
      {
        name = "backward weight's accumulators fit 48 KiB",
        holds = function(p)
          return not weight or 4 * p.block * (p.taps * p.vector | 1) <= 49152
        end,
      },
    },
  })
end
