-- The algorithms of all three directions, each made from GEMM's own.
local common = require("common.parameters")
local lists = require("kiln.lists")
local types = require("kiln.types")

local definitions = {}

--- By op.
---@type table<string, "forward"|"data"|"weight">
definitions.direction = { conv_fwd = "forward", conv_bwd_data = "data", conv_bwd_weight = "weight" }

---@type table<string, string>
local docs = {
  general = "Takes any problem: GEMM's general kernel, reading through the windows.",
  cpu_general = "Takes any problem, with no workspace: GEMM's general loops, gathering.",
  cpu_packed = "Gathers the windows straight into the panels of GEMM's micro-kernel.",
  cpu_dot = "The same as `cpu_packed`, for GEMM's micro-kernels of bf16 dot products.",
  amd = "GEMM's kernel for AMD's matrix cores, whose threads gather the windows.",
  ampere = "GEMM's kernel for `mma.sync`, whose threads gather the windows.",
  hopper = "GEMM's Hopper kernel, fed by TMA's im2col mode.",
  matrix = "GEMM's matrix-core kernel, whose threads gather the windows.",
  tiled = "GEMM's register-tiled kernel, whose threads gather the windows.",
}

---@type kiln.Parameter
definitions.axes = {
  name = "axes",
  kind = "integer",
  default = 2,
  least = 2,
  most = 3,
  tag = "axes",
  macro = "CONV_AXES",
  doc = "The most spatial axes.",
}

---@param direction "forward"|"data"|"weight"
---@return string
function definitions.macro_of(direction)
  return "DIRECTION KILN_CONV_" .. direction:upper()
end

---@param direction "forward"|"data"|"weight"
---@return kiln.Rule
function definitions.floats_rule(direction)
  return {
    name = "it sums floats, and only the forward pass has an epilogue",
    holds = function(p)
      local floats = p.sum_type == nil or types.is_float(p.sum_type)
      return floats and (direction == "forward" or p.epilogue.name == "copy")
    end,
  }
end

---@param name string one of GEMM's algorithms
---@param direction "forward"|"data"|"weight"
---@return kiln.Definition
function definitions.of(name, direction)
  ---@type kiln.Definition
  local gemm = require(("gemm.%s.algorithm"):format(name))
  -- Windows are always packed, and in rows.
  local parameters = lists.filter(gemm.parameters, function(parameter)
    return parameter.name ~= "stream" and parameter.name ~= "panels"
  end)
  return {
    doc = docs[name],
    runs_on = gemm.runs_on,
    general = gemm.general,
    uses_extensions = gemm.uses_extensions,
    kernels = gemm.kernels,
    frames = gemm.frames and lists.join(gemm.frames, { "conv/cpu/frame.c" }),
    threads = gemm.threads,
    resident = gemm.resident,
    shared_bytes = gemm.shared_bytes,
    dynamic_shared = gemm.dynamic_shared,
    expects = gemm.expects,
    amd_flags = gemm.amd_flags,
    defines = function(p)
      local own = { definitions.macro_of(direction) }
      return lists.join(own, gemm.defines and gemm.defines(p) or {})
    end,
    parameters = parameters,
    rules = lists.join(gemm.rules or {}, { definitions.floats_rule(direction) }),
  }
end

--- The batch is the phases and the groups.
local phases_and_groups = common.derived("batch_axes", "integer", 2)
phases_and_groups.macro = "BATCH_AXES"

--- A tuned GPU algorithm, which copies what it cannot read by vectors to channels last.
---@param name string
---@param direction "forward"|"data"|"weight"
---@return kiln.Definition
function definitions.on_gpu(name, direction)
  local definition = definitions.of(name, direction)
  definition.kernels = { "run", "finish", "copy_in", "copy_out" }
  definition.parameters = lists.map(definition.parameters, function(parameter)
    return parameter.name == "batch_axes" and phases_and_groups or parameter
  end)
  table.insert(definition.parameters, definitions.axes)
  return definition
end

--- The axis of each operand that has channels, and so is contiguous.
---@type table<string, table<string, string>>
definitions.contiguous = {
  forward = { a_vector_dim = "k", b_vector_dim = "k" },
  data = { a_vector_dim = "k", b_vector_dim = "n" },
  weight = { a_vector_dim = "m", b_vector_dim = "n" },
}

---@param name "amd"|"ampere"|"matrix"|"tiled"
---@param direction "forward"|"data"|"weight"
---@return kiln.Definition
function definitions.gathering(name, direction)
  local definition = definitions.on_gpu(name, direction)
  table.insert(definition.rules, {
    name = "only channels are read by vectors, loads are guarded, and stores go along N",
    holds = function(p)
      local vectors = true
      for key, axis in pairs(definitions.contiguous[direction]) do
        vectors = vectors and (p[key] == axis or p[key:sub(1, 1) .. "_vector"] == 1)
      end
      return vectors and not p.exact and p.d_vector_dim ~= "m"
    end,
  })
  return definition
end

return definitions
