-- Grouped GEMM's algorithms. Each is one of GEMM's, with the same kernel and planner.
local gpu = require("gemm.gpu.parameters")
local lists = require("kiln.lists")
local shared = require("gemm.parameters")

---@type table<string, kiln.Definition>
local definitions = {}

---@param name string one of GEMM's algorithms
---@param changes table as for `extended`
---@param rule? kiln.Rule
---@return kiln.Definition
local function from(name, changes, rule)
  local definition = shared.extended(require(("gemm.%s.algorithm"):format(name)), changes)
  definition.kernel_file = ("gemm/%s/kernel.c"):format(name)
  definition.plan_file = ("gemm/%s/plan.c"):format(name)
  definition.rules = lists.join(definition.rules, { rule })
  return definition
end

---@type kiln.Parameter
local groups = {
  name = "groups",
  kind = "choice",
  choices = { "none", "m", "k" },
  default = "m",
  tag = "by",
  doc = "What the groups divide: the rows, or for the weights' gradient the terms.",
}

--- Only the device knows how long a group's K is, and how many tiles there are.
local no_split = shared.changed(gpu.split, { derived = true, doc = "" })

definitions.general = from("general", {
  doc = "Takes any problem of its epilogue: GEMM's general kernel, over the groups' tiles.",
  defines = function()
    return { "GROUPED 1" }
  end,
})

for _, name in ipairs({ "cpu_general", "cpu_packed", "cpu_skinny", "cpu_weights" }) do
  definitions[name] = from(name, { doc = ("GEMM's `%s`, for each group in turn."):format(name) })
end

definitions.hopper = from("hopper_scaled", {
  doc = "GEMM's `hopper_scaled`. Each warp finds its tiles from the offsets.",
  parameters = { groups = { groups }, split = { no_split } },
}, {
  name = "groups of rows have a along K; groups of terms have neither, and no blocks' scales",
  holds = function(p)
    local terms = p.a_vector_dim .. p.b_vector_dim == "mn" and not p.promote
    local rows = p.groups == "m" and p.a_vector_dim == "k"
    return p.cluster.k == 1 and (rows or p.groups == "k" and terms)
  end,
})

definitions.hopper_weights = from("hopper_weights", {
  doc = "GEMM's `hopper_weights`. Each warp finds its tiles from the offsets.",
  parameters = {
    groups = { gpu.fixed_choice("groups", { "none", "n" }, "n") },
    split = { no_split },
  },
})

definitions.matrix = from("matrix_scaled", {
  doc = "GEMM's `matrix_scaled`. Waves find their tiles from the offsets, and gather rows.",
  parameters = { groups = { groups }, split = { no_split } },
}, {
  name = "no vector goes along the grouped axis, and groups of terms have only outer scales",
  holds = function(p)
    local function whole(side, axis)
      return p[side .. "_vector_dim"] ~= axis or p[side .. "_vector"] == 1
    end
    local outer = p.scales == "none" or p.scales == "outer"
    return p.groups == "m" and whole("a", "m")
      or p.groups == "k" and whole("a", "k") and whole("b", "k") and outer
  end,
})

return definitions
