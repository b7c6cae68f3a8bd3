-- The parameters and rules that all BatchNorm algorithms share. One template serves the three ops,
-- so each gets every parameter, and those that mean nothing to it are derived.
local common = require("common.parameters")
local lists = require("kiln.lists")
local types = require("kiln.types")

local shared = {}

---@alias kiln.BatchnormOp "fwd"|"bwd"|"infer"

---@param source string
---@return fun(p: table<string, any>): any
function shared.like(source)
  return function(p)
    return p[source]
  end
end

--- What an op calls its M x K output.
---@param op kiln.BatchnormOp
---@return string
function shared.result(op)
  return op == "bwd" and "dx" or "y"
end

---@param p table<string, any>
---@param keys string[]
---@return string
local function widest_float(p, keys)
  for _, key in ipairs(keys) do
    if p[key] == "f64" then
      return "f64"
    end
  end
  return "f32"
end

local data_types = { "x_type", "dy_type", "result_type" }
local tensor_types = lists.join(data_types, { "scale_type", "grad_type", "stat_type" })

--- The bytes of the largest element among the M x K tensors.
---@param p table<string, any>
---@return integer
function shared.widest(p)
  return math.max(types.bytes[p.x_type], types.bytes[p.dy_type], types.bytes[p.result_type])
end

---@param name string
---@param of string
---@param derived? boolean
---@return kiln.Parameter
local function data_type(name, of, derived)
  local doc = ("The type of %s."):format(of)
  return {
    name = name .. "_type",
    kind = "type",
    tag = name,
    default = shared.like("type"),
    default_doc = "`type`",
    derived = derived,
    doc = doc,
  }
end

---@param name string
---@param keys string[]
---@param doc string
---@param derived? boolean
---@return kiln.Parameter
local function wide_type(name, keys, doc, derived)
  ---@param p table<string, any>
  ---@return string
  local function default(p)
    return widest_float(p, keys)
  end
  return {
    name = name .. "_type",
    kind = "type",
    tag = name,
    default = default,
    default_doc = "f32, or f64 with f64 data",
    derived = derived,
    doc = doc,
  }
end

--- The function and the types, and then an algorithm's own parameters. A general instance reads its
--- types at run time, and has only the function to set.
---@param op kiln.BatchnormOp
---@param runs_on "gpu"|"cpu" the CPU reads per-channel tensors of any type
---@param general boolean
---@param own kiln.Parameter[]
---@return kiln.Parameter[]
function shared.parameters(op, runs_on, general, own)
  local result, on_cpu = shared.result(op), runs_on == "cpu"
  local fn = {
    name = "fn",
    kind = "function",
    default = "copy",
    doc = "The function fused on y, or backward on dy; or `all`.",
  }
  local rest = lists.join({
    {
      name = "type",
      kind = "type",
      headline = true,
      default = general and "f64" or nil,
      doc = "The type of the M × K tensors.",
    },
    data_type("x", "x, and of the function's further inputs"),
    data_type("dy", "dy", op ~= "bwd"),
    data_type(result, result),
    common.derived("result_type", "type", shared.like(result .. "_type")),
    wide_type("scale", data_types, "The type of scale and bias.", on_cpu),
    wide_type("grad", data_types, "The type of dscale and dbias.", on_cpu or op ~= "bwd"),
    wide_type("stat", data_types, "The type of the statistics.", on_cpu),
    wide_type("compute", tensor_types, "", true),
    wide_type("acc", tensor_types, "What it accumulates in."),
    common.derived("backward", "boolean", op == "bwd"),
    common.derived("general", "boolean", general),
    common.derived("reads_types", "boolean", general and not on_cpu),
  }, own)
  return lists.join(
    { fn },
    lists.map(rest, function(parameter)
      return general and setmetatable({ derived = true }, { __index = parameter }) or parameter
    end)
  )
end

---@param headline string what stands before it in a name
---@param default? string
---@return kiln.Parameter
function shared.vector_dim(headline, default)
  return {
    name = "vector_dim",
    kind = "choice",
    choices = { "m", "k" },
    default = default,
    headline = true,
    tag = headline,
    doc = "The axis that vectors run along: `m` for channels last, `k` for channels first.",
  }
end

---@type kiln.Rule
shared.function_rule = {
  name = "the function has one output, at most 5 inputs and at most 6 scalars",
  holds = function(p)
    return #p.fn.outputs == 1 and #p.fn.inputs <= 5 and #p.fn.scalars <= 6
  end,
}

---@type kiln.Rule
shared.type_rule = {
  name = "the types are floats, and the accumulator is f32 or f64 and as wide as any",
  holds = function(p)
    for _, key in ipairs(tensor_types) do
      if not types.is_float(p[key]) then
        return false
      end
    end
    return p.acc_type == "f64" or p.acc_type == p.compute_type
  end,
}

return shared
