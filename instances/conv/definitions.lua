-- The algorithms of all three directions, each made from GEMM's own.
local lists = require("kiln.lists")
local shared = require("gemm.parameters")

local definitions = {}

---@type table<string, string>
local docs = {
  general = "Takes any problem: GEMM's general kernel, reading through the windows.",
  cpu_general = "Takes any problem, with no workspace: GEMM's general loops, gathering.",
  cpu_packed = "Gathers the windows straight into the panels of GEMM's micro-kernel.",
}

---@param name string one of GEMM's algorithms
---@param direction "forward"|"data"|"weight"
---@return kiln.Definition
function definitions.of(name, direction)
  ---@type kiln.Definition
  local gemm = require(("gemm.%s.algorithm"):format(name))
  -- Windows are always packed.
  local parameters = lists.filter(gemm.parameters, function(parameter)
    return parameter.name ~= "stream"
  end)
  return {
    doc = docs[name],
    runs_on = gemm.runs_on,
    general = gemm.general,
    kernels = gemm.kernels,
    frames = gemm.frames,
    threads = gemm.threads,
    defines = function()
      return { "DIRECTION KILN_CONV_" .. direction:upper() }
    end,
    parameters = parameters,
    rules = lists.join(gemm.rules or {}, {
      {
        name = "it sums floats, and only the forward pass has an epilogue",
        holds = function(p)
          return p.sum_type ~= "i32" and (direction == "forward" or p.epilogue.name == "copy")
        end,
      },
    }),
  }
end

return definitions
