-- The parameters of the algorithms on rows. Every op has them all, so that one planner serves, but
-- a spec can set only those that mean something to its op.
local common = require("common.parameters")
local lists = require("kiln.lists")
local types = require("kiln.types")

local parameters = {}

-- As rows_reduction in rows/op/form.h has them, from 0.
local reductions = {
  "none",
  "add",
  "add_two",
  "multiply",
  "max",
  "argmax",
  "moments",
  "logsumexp",
  "logsumexp_add",
  "add_integers",
  "multiply_integers",
  "max_integers",
  "argmax_integers",
}

--- It is 0 for a kind that takes no integers.
---@param op kiln.RowsOp
---@param p table<string, any>
---@return integer
local function reduction_of(op, p)
  local name = type(op.reduction) == "string" and op.reduction or op.reduction[p.kind]
  local suffix = types.is_integer(p.x_type) and "_integers" or ""
  return (lists.find(reductions, name .. suffix) or 1) - 1
end

---@param settable any
---@param parameter kiln.Parameter
---@param otherwise? any its value where specs cannot set it; by default, its default
---@return kiln.Parameter
local function only_if(settable, parameter, otherwise)
  if not settable then
    parameter.derived = true
    parameter.default = otherwise or parameter.default
  end
  return parameter
end

---@param op kiln.RowsOp
---@return kiln.Parameter[]
local function function_of(op)
  local doc = op.fuses == "before" and "The function whose results are reduced"
    or "The function fused on y"
  local fn = { name = "fn", kind = "function", headline = true, doc = doc .. "; or `all`." }
  return op.fuses and { fn } or {}
end

---@param name string
---@param tag string
---@param doc string
---@return kiln.Parameter
local function tensor_type(name, tag, doc)
  return {
    name = name,
    kind = "type",
    tag = tag,
    default = function(p)
      return p.type
    end,
    default_doc = "`type`",
    doc = doc,
  }
end

---@param op kiln.RowsOp
---@param tuned boolean
---@return kiln.Parameter[]
local function tensors_of(op, tuned)
  local list = {
    only_if(tuned, {
      name = "type",
      kind = "type",
      headline = true,
      doc = "Of the tensors.",
    }, "f64"),
    only_if(tuned, tensor_type("x_type", "x", "Of the first input.")),
    only_if(
      tuned and op.second,
      tensor_type("second_type", "s", "Of the second input: dy, a mask, or a residual and its sum.")
    ),
    only_if(
      tuned and op.result,
      tensor_type("result_type", "y", "Of y or dx, and of dsum and a function's inputs.")
    ),
    only_if(tuned and op.scaled, tensor_type("scale_type", "w", "Of the scale and the bias.")),
  }
  if op.optional then
    local doc = ("It takes the problems that have %s, and no others."):format(op.optional)
    local optional = { name = op.optional, kind = "boolean", default = false, doc = doc }
    table.insert(list, only_if(tuned, optional, true))
  end
  if type(op.reduction) == "table" then
    table.insert(list, only_if(tuned, {
      name = "kind",
      kind = "choice",
      choices = lists.sorted_keys(op.reduction --[[@as table<string, string>]]),
      headline = true,
      doc = "`sum` also serves mean, norm1 and norm2; `max` min and absmax; and `argmax` argmin.",
    }, "sum"))
  end
  return list
end

---@param op kiln.RowsOp
---@param staged boolean
---@param tuned boolean
---@return kiln.Parameter[]
local function tile_of(op, staged, tuned)
  return {
    only_if(tuned, {
      name = "vector_dim",
      kind = "choice",
      choices = { "m", "k" },
      default = "k",
      tag = "v",
      doc = "Whether a vector goes along a row (`k`), or across rows (`m`).",
    }),
    only_if(tuned, {
      name = "vector",
      kind = "integer",
      tag = "v",
      most = 16,
      default = function(p)
        local bits = math.min(types.bits[p.x_type], types.bits[p.result_type])
        return math.min(128 // bits, p.vector_dim == "m" and types.is_integer(p.x_type) and 4 or 16)
      end,
      default_doc = "16 bytes of x or the result",
      doc = "Elements in one access. With 1, it takes any strides.",
    }, 1),
    only_if(tuned, {
      name = "block",
      kind = "integer",
      tag = "b",
      default = 256,
      doc = "Threads in a block.",
    }),
    only_if(tuned, {
      name = "depth",
      kind = "integer",
      tag = "d",
      most = 32,
      headline = true,
      doc = "The vectors of each input that a thread holds.",
    }, 2),
    only_if(tuned, {
      name = "rank",
      kind = "integer",
      tag = "k",
      most = 3,
      default = 1,
      doc = "The most reduced axes, after those that are contiguous have merged.",
    }, 8),
    only_if(tuned, {
      name = "ragged",
      kind = "boolean",
      default = false,
      doc = "Rows may start and end anywhere. The elements outside whole vectors move singly.",
    }),
    only_if(tuned and not staged and op.sums_columns, {
      name = "prefetch",
      kind = "boolean",
      default = false,
      doc = "Copy the next tile to shared memory while this one is worked on.",
    }),
    only_if(tuned and not staged and op.result and op.reduction ~= "none" and not op.sums_columns, {
      name = "reread",
      kind = "boolean",
      default = false,
      doc = "It holds nothing between its two passes, so a row may have any length.",
    }),
    only_if(tuned and not staged and op.reduction ~= "none", {
      name = "cluster",
      kind = "integer",
      tag = "c",
      most = 8,
      default = 1,
      doc = "The most blocks that share a row.",
    }),
    only_if(tuned, {
      name = "resident",
      kind = "integer",
      tag = "r",
      default = function(p)
        return math.max(1, (tuned and 1024 or 512) // p.block)
      end,
      default_doc = "1024 threads' worth",
      doc = "Blocks that a unit must have registers for.",
    }),
  }
end

---@param op kiln.RowsOp
---@param staged boolean
---@param general boolean
---@return kiln.Parameter[]
function parameters.gpu(op, staged, general)
  local derived = {
    common.derived("general", "boolean", general),
    common.derived("staged", "boolean", staged),
    common.derived("sums_columns", "boolean", op.sums_columns == true),
    common.derived("grouped", "boolean", op.grouped == true),
    common.derived("holds", "boolean", function(p)
      local once = op.result ~= nil and not (general or staged or p.reread)
      return once or op.sums_columns == true or op.reduction == "none"
    end),
    common.derived("has_second", "boolean", function(p)
      return op.second ~= nil and (op.optional ~= op.second or p[op.optional])
    end),
    common.derived("has_dsum", "boolean", function(p)
      return p.dsum == true
    end),
    common.derived("prefetch_bytes", "integer", function(p)
      local dsum = p.dsum and types.bytes[p.result_type] or 0
      local bytes = types.bytes[p.x_type] + types.bytes[p.second_type] + dsum
      local scale = math.max(16, p.vector * types.bytes[p.scale_type])
      local chunks = p.depth + (p.ragged and 2 or 0)
      return p.prefetch and p.block * (p.depth * p.vector * bytes + chunks * scale) or 0
    end),
    common.derived("reduction", "integer", function(p)
      return reduction_of(op, p)
    end),
    common.derived("compute", "type", function(p)
      local inputs = math.max(types.bits[p.x_type], types.bits[p.second_type])
      local widest = math.max(inputs, types.bits[p.result_type], types.bits[p.scale_type])
      return (widest > 32 or types.is_integer(p.x_type)) and "f64" or "f32"
    end),
  }
  local own = lists.join(tensors_of(op, not general), tile_of(op, staged, not general))
  return lists.join(function_of(op), lists.join(own, derived))
end

---@param op kiln.RowsOp
---@param general boolean
---@return kiln.Parameter[]
function parameters.cpu(op, general)
  return lists.join(function_of(op), {
    common.derived("general", "boolean", general),
    common.derived("fuses", "boolean", function(p)
      return p.fn ~= nil and p.fn.name ~= "copy"
    end),
  })
end

return parameters
