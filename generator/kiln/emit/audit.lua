-- What the audit holds the images against: the algorithms' promises, and the planners' structs.
local facts = require("kiln.audit.facts")
local text = require("kiln.emit.text")

local audit = {}

---@class kiln.AuditPlan
---@field target kiln.Target
---@field promises table<string, kiln.Promise> by instance

---@param instance kiln.Instance
---@return kiln.Promise
local function promise_of(instance)
  local algorithm, p, fn = instance.algorithm, instance.p, instance.fn
  return {
    algorithm = algorithm.symbol,
    kernels = algorithm.kernels,
    fn = fn and fn.name or "",
    tensors = fn and #fn.tensors or 0,
    threads = algorithm.threads(p),
    dynamic_bytes = algorithm.dynamic_shared and algorithm.shared_bytes(p) or 0,
    expected = algorithm.expects and algorithm.expects(p) or {},
  }
end

---@param target kiln.Target
---@param members kiln.Instance[]
---@return string
function audit.plan(target, members)
  local promises = {}
  for _, instance in ipairs(members) do
    promises[instance.name] = promise_of(instance)
  end
  return ("-- %s\n%s"):format(text.notice, facts.show({ target = target, promises = promises }))
end

--- A program that prints the sizes of the planners' arguments.
---@param algorithms kiln.Algorithm[]
---@return string
function audit.probe(algorithms)
  local out = text.c()
  out:add('#include "kiln/algorithm.h"\n')
  out:add('int main(void) {\n  puts("return {");')
  for _, algorithm in ipairs(algorithms) do
    local planner = algorithm.symbol .. "_planner"
    out:add("  extern const kiln_planner %s;", planner)
    out:add('  printf("%s = {args_bytes = %%zu, tensor_bytes = %%zu},\\n",', algorithm.symbol)
    out:add("         %s.args_bytes, %s.tensor_bytes);", planner, planner)
  end
  out:add('  puts("}");\n}')
  return out:finish()
end

return audit
