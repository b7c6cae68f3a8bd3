-- The algorithms of the ops that work on rows. A family describes each of its ops as a
-- kiln.RowsOp, and each of its algorithm.lua files asks for one of the definitions here.
local common = require("common.parameters")
local lists = require("kiln.lists")
local parameters = require("rows.parameters")
local types = require("kiln.types")

local definitions = {}

---@class kiln.RowsOp
---@field formula string its header, less ".h"
---@field reduction string|table<string, string> a rows_reduction's name; or one for each `kind`
---@field result? string the name of its output of elements
---@field second? string that of its second input
---@field optional? "mask"|"residual"|"dsum" an input that instances have, or have not
---@field scaled? boolean it has a scale for each column
---@field sums_columns? boolean and that scale's gradient
---@field fuses? "before"|"after"
---@field staged? boolean its general instance merges parts in the workspace
---@field grouped? boolean rows share their statistics

---@param op kiln.RowsOp
---@param narrow boolean
---@return string[]
local function macros(op, narrow)
  local formula = ('ROWS_FORMULA "%s.h"'):format(op.formula)
  return { formula, narrow and "ROWS_NARROW" or nil }
end

---@param op kiln.RowsOp
---@return kiln.Rule[]
local function function_rules(op)
  local rule = {
    name = "the function has one output, and at most 4 inputs besides its first",
    holds = function(p)
      return #p.fn.outputs == 1 and #p.fn.inputs <= 5
    end,
  }
  if op.fuses == "before" then
    rule = {
      name = "the function has one output",
      holds = function(p)
        return #p.fn.outputs == 1
      end,
    }
  end
  return op.fuses and { rule } or {}
end

---@param p table<string, any>
---@return string[]
local function element_types(p)
  return { p.x_type, p.second_type, p.result_type, p.scale_type }
end

---@type kiln.Rule[]
local tuned_rules = {
  {
    name = "the block and the vector are powers of two",
    holds = function(p)
      return common.is_power_of_two(p.block) and common.is_power_of_two(p.vector)
    end,
  },
  {
    name = "a vector has at most 32 bytes of each tensor",
    holds = function(p)
      return #lists.filter(element_types(p), function(name)
        return p.vector * types.bits[name] > 256
      end) == 0
    end,
  },
  {
    name = "the types are floats, but for a bool mask and for what `reduce` takes exactly",
    holds = function(p)
      local second = types.is_float(p.second_type) or p.mask and p.second_type == "bool"
      local floats = types.is_float(p.x_type) and second and types.is_float(p.result_type)
      return p.kind and p.reduction > 0 or not p.kind and floats and types.is_float(p.scale_type)
    end,
  },
  {
    name = "ragged rows have one axis and vectors along it, and with a dscale are in one block",
    holds = function(p)
      local along = p.vector_dim == "k" and p.vector > 1 and p.rank == 1
      return not p.ragged or along and not (p.sums_columns and (p.staged or p.cluster > 1))
    end,
  },
  {
    name = "clusters are Hopper's, of a power of two blocks with at least 256 threads across rows",
    holds = function(p, target)
      local along = p.vector_dim == "k" and p.vector > 1 and p.block > 32
      local shaped = along or p.vector_dim == "m" and p.block >= 256
      return p.cluster == 1
        or target.matrix == "hopper" and shaped and common.is_power_of_two(p.cluster)
    end,
  },
  {
    name = "a block that has whole groups of channels goes across them, with at least 256 threads",
    holds = function(p)
      return p.staged or not p.grouped or p.vector_dim == "m" and p.block >= 256
    end,
  },
  {
    name = "prefetching needs cp.async, vectors along rows, and no cluster",
    holds = function(p, target)
      local along = p.vector_dim == "k" and p.vector > 1
      return not p.prefetch or target.family == "nvidia" and along and p.cluster == 1
    end,
  },
  {
    name = "the partial results of a tile across rows have at most 32 KiB",
    holds = function(p)
      return p.vector_dim == "k" or 3 * p.block * p.vector * types.bytes[p.compute] <= 32768
    end,
  },
}

--- Whether a last kernel adds up dscale. A group norm's kernel that merges parts does that too.
---@param op kiln.RowsOp
---@param staged boolean
---@return boolean
local function sums_slabs(op, staged)
  return op.sums_columns or op.grouped and op.second ~= nil and not staged or false
end

---@param op kiln.RowsOp
---@param staged boolean
---@return string[]
local function kernels_of(op, staged)
  local kernels = staged and { "fold", "finish", op.result and "apply" or nil } or { "run" }
  return lists.join(kernels, { sums_slabs(op, staged) and "columns" or nil })
end

---@param op kiln.RowsOp
---@param staged boolean
---@param general boolean
---@param doc string
---@return kiln.Definition
local function on_gpu(op, staged, general, doc)
  return {
    doc = doc,
    runs_on = "gpu",
    general = general,
    kernel_file = staged and "rows/gpu/multiblock.c" or "rows/gpu/block.c",
    plan_file = "rows/gpu/plan.c",
    kernels = kernels_of(op, staged),
    parameters = parameters.gpu(op, staged, general),
    rules = lists.join(function_rules(op), general and {} or tuned_rules),
    threads = function(p)
      return p.block
    end,
    resident = function(p)
      return p.resident
    end,
    shared_bytes = function(p)
      return p.prefetch_bytes
    end,
    dynamic_shared = true,
    expects = function(p)
      local loads = p.vector * types.bits[p.x_type] >= 128 and not general
      local wide_result = p.vector * types.bits[p.result_type] >= 128
      local stores = op.result ~= nil and wide_result and not general
      return {
        run = { loads = loads, stores = stores },
        fold = { loads = loads },
        apply = { stores = stores },
      }
    end,
    defines = function(p)
      local tuned = { "KILN_INDEX_BITS 32", "KILN_WHOLE_GRID 1", "ROWS_K_RANK " .. p.rank }
      local slabs = { "SUMS_SLABS " .. (sums_slabs(op, staged) and 1 or 0) }
      return lists.join(macros(op, p.compute == "f32"), slabs, general and {} or tuned)
    end,
  }
end

---@param op kiln.RowsOp
---@return kiln.Definition
function definitions.block(op)
  local doc = "One launch, in which some threads, a block or a cluster have a whole row. What they"
    .. " cannot hold in registers they read again."
  return on_gpu(op, false, false, doc)
end

---@param op kiln.RowsOp
---@return kiln.Definition?
function definitions.multiblock(op)
  local doc = "Blocks share out the parts of a row, and a second kernel merges their results."
  return op.reduction ~= "none" and on_gpu(op, true, false, doc) or nil
end

---@param op kiln.RowsOp
---@return kiln.Definition
function definitions.general(op)
  local doc = "Takes any problem of its function: it reads types and strides at run time, and works"
    .. " in f64."
  return on_gpu(op, op.staged == true, true, doc)
end

---@param op kiln.RowsOp
---@param general boolean
---@param doc string
---@return kiln.Definition
local function on_cpu(op, general, doc)
  local name = op.formula:gsub("/", "_") .. (general and "_f64" or "_f32")
  local defines = lists.join(macros(op, not general), { "ROWS_FRAME " .. name })
  return {
    doc = doc,
    runs_on = "cpu",
    general = general,
    kernel_file = "rows/cpu/kernel.c",
    plan_file = "rows/cpu/plan.c",
    kernels = { "run" },
    frames = {
      { file = "rows/cpu/frame.c", name = name, defines = defines },
      "common/cpu_convert.c",
    },
    parameters = parameters.cpu(op, general),
    rules = function_rules(op),
    defines = function()
      return defines
    end,
  }
end

---@param op kiln.RowsOp
---@return kiln.Definition
function definitions.cpu_simd(op)
  local doc = "Works in f32, in vectors that go along a row or across rows, whichever is"
    .. " contiguous."
    .. " It converts other types a run at a time."
  return on_cpu(op, false, doc)
end

---@param op kiln.RowsOp
---@return kiln.Definition
function definitions.cpu_general(op)
  return on_cpu(op, true, "Takes any problem of its function, and works in f64 or on integers.")
end

return definitions
