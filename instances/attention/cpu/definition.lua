-- The CPU's blocked kernels, which serve `cpu_blocked` and `cpu_general`.
local common = require("common.parameters")
local shared = require("attention.parameters")

---@param op string
---@param general boolean
---@return kiln.Definition
return function(op, general)
  local backward = shared.is_backward(op)
  return {
    doc = general and "Takes any problem, and works in f64."
      or "Copies blocks of keys and values, for a register micro-kernel whose vectors "
        .. "run along the queries. It takes any types, strides and head sizes.",
    runs_on = "cpu",
    general = general,
    kernel_file = shared.kernel_file("cpu", backward),
    plan_file = "attention/cpu/plan.c",
    kernels = { "run" },
    frames = { "common/cpu_convert.c" },
    parameters = {
      shared.compute(general),
      general and shared.fixed_tile(64, 48) or shared.tile,
      common.derived("general", "boolean", general),
      common.derived("backward", "boolean", backward),
    },
    rules = {
      shared.compute_rule,
      {
        name = "the tile has a multiple of 64 queries, and neither side passes 512",
        holds = function(p)
          return p.tile.m % 64 == 0 and math.max(p.tile.m, p.tile.n) <= 512
        end,
      },
    },
  }
end
