-- The kernels without matrix cores, which serve `tiled` and `general`.
local common = require("common.parameters")
local shared = require("attention.parameters")

---@param general boolean
---@param backward boolean
---@return kiln.Parameter[]
local function parameters_of(general, backward)
  return {
    shared.compute(general),
    general and shared.fixed_tile(16, 32) or shared.tile,
    {
      name = "slice",
      kind = "integer",
      derived = general,
      default = general and 64 or 128,
      headline = true,
      tag = "h",
      doc = "The most of a result's head size that one work item sums.",
    },
    {
      name = "block",
      kind = "integer",
      derived = general,
      default = 256,
      tag = "b",
      doc = "Threads in a block.",
    },
    general and common.derived("resident", "integer", 1) or shared.resident,
    common.derived("general", "boolean", general),
    common.derived("backward", "boolean", backward),
    common.derived("type", "type", function(p)
      return p.compute
    end),
    common.derived("any_layout", "boolean", true),
    common.derived("score_mod", "boolean", true),
  }
end

---@type kiln.Rule[]
local rules = {
  shared.compute_rule,
  {
    name = "a step has 32 or 64 keys, and a slice is a multiple of 64",
    holds = function(p)
      return (p.tile.n == 32 or p.tile.n == 64) and p.slice % 64 == 0
    end,
  },
  {
    name = "the block has 128 or 256 threads, and each 16 of them 1 to 8 rows",
    holds = function(p)
      local rows = p.block // 16
      return (p.block == 128 or p.block == 256) and p.tile.m % rows == 0 and p.tile.m <= 8 * rows
    end,
  },
}

---@param op string
---@param general boolean
---@return kiln.Definition
return function(op, general)
  local backward = shared.is_backward(op)
  return {
    doc = general and "Takes any problem: it reads types and strides at run time, and works in f64."
      or "Works without matrix cores, on any types, strides and head sizes.",
    runs_on = "gpu",
    general = general,
    kernel_file = shared.kernel_file("tiled", backward),
    plan_file = "attention/tiled/plan.c",
    kernels = backward and { "dkv", "dq", "prepare", "finish" } or { "run", "merge" },
    parameters = parameters_of(general, backward),
    rules = rules,
    threads = function(p)
      return p.block
    end,
    resident = function(p)
      return p.resident
    end,
  }
end
