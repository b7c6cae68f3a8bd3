local common = require("common.parameters")
local shared = require("attention.parameters")

---@type kiln.Definition
local definition = {
  doc = "For a few queries. It reads the keys and values in place, once for a whole GQA group, "
    .. "and threads may split them.",
  runs_on = "cpu",
  kernels = { "run" },
  frames = { "common/cpu_convert.c" },
  parameters = {
    { name = "type", kind = "type", headline = true, doc = "Of k and v." },
    shared.tile,
    common.derived("backward", "boolean", false),
    common.derived("compute", "type", "f32"),
  },
  rules = {
    {
      name = "the type is f32, f16 or bf16",
      holds = function(p)
        return p.type == "f32" or p.type == "f16" or p.type == "bf16"
      end,
    },
    {
      name = "the tile has at most 512 queries, and 64 or 128 keys",
      holds = function(p)
        return p.tile.m <= 512 and (p.tile.n == 64 or p.tile.n == 128)
      end,
    },
  },
}

---@param op string
---@return kiln.Definition?
return function(op)
  return not shared.is_backward(op) and definition or nil
end
