local amd = require("gemm.amd.algorithm")
local common = require("common.parameters")
local lists = require("kiln.lists")
local scaled = require("gemm.matrix_scaled.algorithm")
local shared = require("gemm.parameters")

---@param ... string
---@return kiln.Parameter[] those of matrix_scaled
local function taken(...)
  return lists.map({ ... }, function(name)
    return shared.parameter(scaled, name)
  end)
end

local type_rules = lists.filter(scaled.rules, function(rule)
  return rule.name == "the target's matrix cores take the type, which has 8 or 16 bits"
end)
table.insert(type_rules, {
  name = "the target is AMD's, a and b both have the type, of 8 bits, and scales are outer",
  holds = function(p, target)
    local native = p.a_type == p.type and p.b_type == p.type and shared.size(p) == 1
    return target.family == "amd" and native and p.scales == "outer"
  end,
})

return shared.extended(amd, {
  doc = "`amd` for the matrix cores' own fp8 and for i8, with scales by tensor, row or column.",
  kernels = { "run", "finish" },
  parameters = {
    type = taken("type", "a_type", "b_type"),
    d_type = taken("d_type"),
    sum_type = { common.derived("sum_type", "type", "f32") },
    compute = { common.derived("compute", "type", "f32") },
    a_vector_dim = taken("a_vector_dim"),
    b_vector_dim = taken("b_vector_dim"),
    tile = taken("tile", "scales", "groups"),
  },
  rules = {
    ["a and b are floats or i8, and d has 8 to 32 bits unless they are f64"] = {
      shared.float_result_rule,
    },
    ["the target has AMD's matrix cores, and the type is f16, bf16 or i8"] = type_rules,
  },
})
