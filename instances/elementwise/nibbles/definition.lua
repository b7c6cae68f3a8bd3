-- Casts to and from 4-bit types on a GPU, which serve `nibbles` and `nibbles_general`.
local common = require("common.parameters")
local types = require("kiln.types")

---@param name string
---@param general boolean
---@return kiln.Parameter
local function type_of(name, general)
  return {
    name = name .. "_type",
    kind = "type",
    headline = true,
    derived = general,
    default = general and "f64" or nil,
    doc = ("Of %s."):format(name),
  }
end

---@type kiln.Rule
local types_rule = {
  name = "one type has 4 bits, and f32 holds both",
  holds = function(p)
    return math.min(types.bits[p.x_type], types.bits[p.y_type]) == 4
      and types.holds("f32", p.x_type)
      and types.holds("f32", p.y_type)
  end,
}

---@param general boolean
---@return kiln.Definition
return function(general)
  return {
    doc = general and "Takes any cast to or from a 4-bit type, an element at a time."
      or "Casts to or from a 4-bit type, where both tensors have the same contiguous axis.",
    runs_on = "gpu",
    general = general,
    takes_nibbles = true,
    kernel_file = "elementwise/nibbles/kernel.c",
    plan_file = "elementwise/nibbles/plan.c",
    kernels = { "run" },
    parameters = {
      type_of("x", general),
      type_of("y", general),
      common.derived("general", "boolean", general),
      common.derived("rank", "integer", general and 8 or 3),
      common.derived("chunk", "integer", general and 1 or 8),
      common.derived("depth", "integer", general and 1 or 4),
    },
    rules = general and {} or { types_rule },
    threads = function()
      return 256
    end,
    defines = function()
      return general and {} or { "KILN_INDEX_BITS 32" }
    end,
  }
end
