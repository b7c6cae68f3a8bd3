-- quantize's algorithms.
local common = require("common.parameters")
local types = require("kiln.types")

local definitions = {}

---@param block kiln.Parameter?
---@return kiln.Parameter[]
local function tuned_parameters(block)
  return {
    { name = "type", kind = "type", headline = true, doc = "Of x." },
    { name = "y_type", kind = "type", headline = true, doc = "Of y." },
    {
      name = "depth",
      kind = "integer",
      default = 4,
      most = 16,
      tag = "d",
      doc = "The chunks of 8 elements that a thread holds.",
    },
    common.derived("general", "boolean", false),
    common.derived("compute", "type", "f32"),
    block,
  }
end

---@type kiln.Rule
local types_rule = {
  name = "x is f32, f16 or bf16, and y has 8 bits or 4",
  holds = function(p)
    local x = p.type == "f32" or p.type == "f16" or p.type == "bf16"
    return x and types.bits[p.y_type] <= 8
  end,
}

---@return string[]
local function narrow_index()
  return { "KILN_INDEX_BITS 32" }
end

---@type kiln.Definition
definitions.rows = {
  doc = "For blocks that are contiguous runs. Neighbouring threads hold one in their registers, "
    .. "so x is read once.",
  runs_on = "gpu",
  takes_nibbles = true,
  kernels = { "run" },
  parameters = tuned_parameters({
    name = "block",
    kind = "integer",
    default = 256,
    tag = "b",
    doc = "Threads in a block of the grid.",
  }),
  rules = {
    types_rule,
    {
      name = "the threads are a power of two",
      holds = function(p)
        return common.is_power_of_two(p.block)
      end,
    },
  },
  threads = function(p)
    return p.block
  end,
  expects = function()
    return { run = { loads = true } }
  end,
  defines = narrow_index,
}

---@param general boolean
---@return kiln.Definition
function definitions.two_pass(general)
  local fixed = {
    common.derived("type", "type", "f32"),
    common.derived("y_type", "type", "i8"),
    common.derived("depth", "integer", 1),
    common.derived("general", "boolean", true),
    common.derived("compute", "type", "f64"),
  }
  return {
    doc = general and "Takes any problem, an element at a time, and works in f64."
      or "For any blocks. It reads x once for their largest magnitudes, and again to divide.",
    runs_on = "gpu",
    general = general,
    takes_nibbles = true,
    kernel_file = "quantize/two_pass/kernel.c",
    plan_file = "quantize/two_pass/plan.c",
    kernels = { "clear", "measure", "settle", "divide" },
    parameters = general and fixed or tuned_parameters(),
    rules = general and {} or { types_rule },
    threads = function()
      return 256
    end,
    defines = not general and narrow_index or nil,
  }
end

---@param general boolean
---@return kiln.Definition
function definitions.cpu(general)
  return {
    doc = general and "Takes any problem, and works in f64."
      or "Works in f32, on any types and blocks, in vectors along x's contiguous axis.",
    runs_on = "cpu",
    general = general,
    kernel_file = "quantize/cpu/kernel.c",
    plan_file = "quantize/cpu/plan.c",
    kernels = { "run" },
    frames = { "common/cpu_convert.c" },
    parameters = {
      common.derived("general", "boolean", general),
      common.derived("compute", "type", general and "f64" or "f32"),
    },
  }
end

return definitions
