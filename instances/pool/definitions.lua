-- The algorithms of both directions of a pool.
local common = require("common.parameters")
local types = require("kiln.types")

local definitions = {}

---@param op string
---@return string
local function direction_of(op)
  return op == "pool_bwd" and "backward" or "forward"
end

---@param backward boolean
---@return kiln.Parameter[]
local function tuned_parameters(backward)
  return {
    { name = "type", kind = "type", headline = true, doc = "Of the image and of what is pooled." },
    {
      name = "kind",
      kind = "choice",
      choices = { "max", "avg" },
      headline = true,
      doc = "The kind of pool.",
    },
    {
      name = "indices",
      kind = "boolean",
      derived = backward,
      default = function(p)
        return backward and p.kind == "max"
      end,
      default_doc = "`false`",
      doc = "It takes the problems that have indices, and no others.",
    },
    { name = "indices_type", kind = "type", tag = "at", default = "i64", doc = "Of the indices." },
    {
      name = "vector_dim",
      kind = "choice",
      choices = { "c", "w" },
      tag = "v",
      headline = true,
      doc = "The axis along which neighbouring threads go. Along `c`, a vector is one access.",
    },
    {
      name = "vector",
      kind = "integer",
      tag = "v",
      most = 16,
      default = function(p)
        return math.min(128 // types.bits[p.type], (p.indices or p.vector_dim == "w") and 4 or 8)
      end,
      default_doc = "16 bytes, or at most 8; at most 4 with indices or along `w`",
      doc = "The channels that a thread takes.",
    },
    {
      name = "taps",
      kind = "integer",
      tag = "t",
      most = 4,
      default = 2,
      doc = ("A thread loads this many %s, squared, before it waits."):format(
        backward and "windows" or "taps"
      ),
    },
    {
      name = "patch",
      kind = "integer",
      tag = "p",
      most = 4,
      derived = not backward,
      default = backward and 2 or 1,
      doc = "The side of the square of dx that a thread takes.",
    },
    { name = "block", kind = "integer", tag = "b", default = 256, doc = "Threads in a block." },
    {
      name = "resident",
      kind = "integer",
      tag = "r",
      default = 1,
      doc = "Blocks that a unit must have registers for.",
    },
    common.derived("general", "boolean", false),
    common.derived("compute", "type", function(p)
      return types.holds("f32", p.type) and "f32" or "f64"
    end),
  }
end

--- A general instance has the same parameters, fixed.
---@param backward boolean
---@return kiln.Parameter[]
local function general_parameters(backward)
  local fixed = {
    type = "f64",
    kind = "max",
    vector_dim = "w",
    vector = 1,
    taps = 1,
    patch = 1,
    general = true,
  }
  local list = tuned_parameters(backward)
  for _, parameter in ipairs(list) do
    parameter.derived, parameter.default = true, fixed[parameter.name] or parameter.default
  end
  return list
end

---@param backward boolean
---@return kiln.Rule[]
local function rules_of(backward)
  return {
    {
      name = "the type is a float" .. (backward and "" or ", or for a maximum any that f64 holds"),
      holds = function(p)
        local exact = not backward and p.kind == "max" and types.holds("f64", p.type)
        return types.is_float(p.type) or exact
      end,
    },
    {
      name = "only a maximum has indices, and they are integers",
      holds = function(p)
        if not p.indices then
          return p.indices_type == "i64"
        end
        return p.kind == "max" and types.is_integer(p.indices_type)
      end,
    },
    {
      name = "a vector is a power of two, with at most 32 bytes of each tensor",
      holds = function(p)
        local bits = math.max(types.bits[p.type], p.indices and types.bits[p.indices_type] or 0)
        return common.is_power_of_two(p.vector) and p.vector * bits <= 256
      end,
    },
  }
end

---@param op string
---@param general boolean
---@return kiln.Definition
function definitions.gpu(op, general)
  local backward = op == "pool_bwd"
  local general_doc = "Takes any problem: it reads types and strides at run time, and works in f64."
  local tuned_doc = backward
      and "A thread gathers a patch of dx from the windows over it, for a vector of channels."
    or "A thread takes one window of a vector of channels."
  return {
    doc = general and general_doc or tuned_doc,
    runs_on = "gpu",
    general = general,
    kernel_file = ("pool/gpu/%s.c"):format(direction_of(op)),
    plan_file = "pool/gpu/plan.c",
    kernels = { "run" },
    parameters = (general and general_parameters or tuned_parameters)(backward),
    rules = general and {} or rules_of(backward),
    threads = function(p)
      return p.block
    end,
    resident = function(p)
      return p.resident
    end,
    expects = function(p)
      local wide = p.vector_dim == "c" and p.vector * types.bits[p.type] >= 128
      return { run = { loads = wide, stores = wide } }
    end,
    defines = function()
      return general and {} or { "KILN_INDEX_BITS 32" }
    end,
  }
end

---@param op string
---@param general boolean
---@return kiln.Definition
function definitions.cpu(op, general)
  return {
    doc = general and "Takes any problem, and works in f64 or on integers."
      or "Works in f32, in vectors along the channels or along W, whichever is contiguous.",
    runs_on = "cpu",
    general = general,
    kernel_file = ("pool/cpu/%s.c"):format(direction_of(op)),
    plan_file = "pool/cpu/plan.c",
    kernels = { "run" },
    frames = { "common/cpu_convert.c" },
    parameters = {
      common.derived("general", "boolean", general),
      common.derived("compute", "type", general and "f64" or "f32"),
    },
  }
end

return definitions
